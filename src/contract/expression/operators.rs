//! The operators that stand in for CEL's own, which would divide 5 by 2 to get 2, add 0.1 and 0.2 to
//! get more than 0.3, and order dates by their letters. They also bound an evaluation's work.

use std::cell::Cell;
use std::cmp::Ordering;
use std::sync::{Arc, LazyLock};

use cel::common::ast::operators as op;
use cel::common::functions::Function;
use cel::common::types::{CelBool, DYN_TYPE, Kind, LIST_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{Context, Env, ExecutionError, Value};
use rust_decimal::Decimal;

use super::moment::Moment;

/// The function's name in an error whose message is ours, and so quotes no value.
pub const OURS: &str = "@clarigate";
/// Gives -1, 0 or 1.
pub const COMPARE: &str = "@compare";
/// Passes a loop's range on, and charges for it.
pub const COUNTED: &str = "@counted";
/// How many values the loops of one evaluation may go through.
const BUDGET: usize = 1_000_000;
/// What a float holds for certain. Rounding to it makes `100 / 3 * 3` come out as 100.
const DIGITS: u32 = 15;

thread_local! {
    /// CEL's functions can hold no state of their own.
    static SPENT: Cell<usize> = const { Cell::new(0) };
}

type Operands<'b, 'v> = Vec<CowVal<'b, 'v>>;
type Outcome<T> = Result<T, ExecutionError>;

pub static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let binary: [(String, Function); 8] = [
        (own(op::ADD), |both| apply(both, add)),
        (own(op::SUBSTRACT), |both| apply(both, subtract)),
        (own(op::MULTIPLY), |both| {
            apply(both, |a, b| work_out(&a, &b, Decimal::checked_mul))
        }),
        (own(op::MODULO), |both| {
            apply(both, |a, b| work_out(&a, &b, Decimal::checked_rem))
        }),
        (own(op::DIVIDE), |both| apply(both, divide)),
        (COMPARE.into(), |both| {
            apply(both, |a, b| Ok((compare(&a, &b)? as i64).into()))
        }),
        (own(op::EQUALS), |both| {
            Ok(CowVal::owned(CelBool::from(equals(&*both[0], &*both[1]))))
        }),
        (own(op::IN), is_in),
    ];
    // A declaration fails only if its name is taken, which the tests would show.
    let mut env = Env::stdlib();
    _ = env.add_extension(cel::extensions::strings);
    for (name, function) in binary {
        _ = env.add_overload(&name, &name, vec![DYN_TYPE, DYN_TYPE], function);
    }
    _ = env.add_overload(COUNTED, COUNTED, vec![DYN_TYPE], |mut range| {
        charge(&*range[0]).map(|()| range.remove(0))
    });
    _ = env.add_member_overload("sum", "list_sum", LIST_TYPE, Vec::new(), sum);
    env.into()
});

/// The name of our own form of one of CEL's operators.
pub fn own(operator: &str) -> String {
    format!("@own{operator}")
}

pub fn is_function(name: &str) -> bool {
    // The evaluator tells only by refusing a second function of the name.
    let mut scope = Context::with_env(Arc::clone(&ENV));
    scope.add_function(name, || true).is_err()
}

/// None if the evaluation ran out of budget, even where `||` would pass over that.
pub fn within_budget<T>(evaluate: impl FnOnce() -> T) -> Option<T> {
    SPENT.set(0);
    Some(evaluate()).filter(|_| SPENT.get() <= BUDGET)
}

pub fn refusal(cause: &str) -> ExecutionError {
    ExecutionError::function_error(OURS, cause)
}

/// A loop copies each item, so everything inside the items counts.
fn charge(value: &dyn Val) -> Outcome<()> {
    SPENT.set(SPENT.get() + 1);
    if SPENT.get() > BUDGET {
        return Err(refusal("it has too much to go through"));
    }
    let members = (value.as_indexer()).filter(|_| value.get_type().kind() == Kind::Map);
    for item in items(value) {
        match members {
            Some(members) => charge(&*members.get(item)?)?,
            None => charge(item)?,
        }
    }
    Ok(())
}

fn items<'b, 'v>(value: &'b (dyn Val + 'v)) -> impl Iterator<Item = &'b (dyn Val + 'v)> {
    let mut all = value.as_iterable().map(|all| all.iter());
    std::iter::from_fn(move || all.as_mut()?.next())
}

fn apply<'b, 'v>(
    both: Operands<'b, 'v>,
    operator: fn(Value, Value) -> Outcome<Value>,
) -> Outcome<CowVal<'b, 'v>> {
    both.iter().try_for_each(|operand| charge(&**operand))?;
    let result = operator(Value::try_from(&*both[0])?, Value::try_from(&*both[1])?)?;
    Ok(CowVal::Owned(Box::<dyn Val>::try_from(result)?))
}

fn decimal(value: &Value) -> Option<Decimal> {
    match value {
        Value::Int(whole) => Some((*whole).into()),
        Value::UInt(whole) => Some((*whole).into()),
        Value::Float(number) => number.to_string().parse().ok(),
        _ => None,
    }
}

fn number(exact: Decimal) -> Outcome<Value> {
    let text = exact.normalize().to_string();
    let whole = text.parse::<i64>().map(Value::Int);
    let number = whole.or_else(|_| text.parse().map(Value::Float));
    number.map_err(|_| refusal("a number is out of range"))
}

fn exactly(
    a: &Value,
    b: &Value,
    operator: fn(Decimal, Decimal) -> Option<Decimal>,
) -> Outcome<Decimal> {
    let both = decimal(a).zip(decimal(b));
    let (a, b) =
        both.ok_or_else(|| refusal("a value in its arithmetic is no number, or is too large"))?;
    operator(a, b).ok_or_else(|| refusal("it divides by zero, or a number is too large"))
}

fn work_out(
    a: &Value,
    b: &Value,
    operator: fn(Decimal, Decimal) -> Option<Decimal>,
) -> Outcome<Value> {
    let exact = exactly(a, b, operator)?;
    let rounded = exact.round_sf(DIGITS).filter(|_| !exact.is_integer());
    number(rounded.unwrap_or(exact))
}

fn divide(a: Value, b: Value) -> Outcome<Value> {
    number(exactly(&a, &b, Decimal::checked_div)?)
}

fn add(a: Value, b: Value) -> Outcome<Value> {
    match (&a, &b) {
        (Value::String(_), Value::Duration(span)) | (Value::Duration(span), Value::String(_)) => {
            let later = Moment::of(&a)
                .or(Moment::of(&b))
                .and_then(|at| at.plus(*span));
            later.ok_or_else(|| refusal("a length of time is added to a text that is no ISO date"))
        }
        _ if decimal(&a).is_some() => work_out(&a, &b, Decimal::checked_add),
        _ => a + b,
    }
}

fn subtract(a: Value, b: Value) -> Outcome<Value> {
    match (Moment::of(&a), Moment::of(&b), &b) {
        (Some(a), Some(b), _) => a.since(b).map(Value::Duration).map_err(refusal),
        (Some(_), _, Value::Duration(span)) => add(a, Value::Duration(-*span)),
        (_, _, Value::Duration(_)) => a - b,
        _ => work_out(&a, &b, Decimal::checked_sub),
    }
}

fn compare(a: &Value, b: &Value) -> Outcome<Ordering> {
    match (Moment::of(a), Moment::of(b), a, b) {
        (Some(a), Some(b), ..) => a.compare(b).map_err(refusal),
        (.., Value::String(_), Value::String(_) | Value::Timestamp(_))
        | (.., Value::Timestamp(_), Value::String(_)) => {
            Err(refusal("a text that it compares is no ISO date or time"))
        }
        _ => (a.partial_cmp(b)).ok_or_else(|| refusal("it compares values of the wrong type")),
    }
}

/// One tool writes an id as 17 and the next as "17", and one moment has many spellings.
fn equals<'v>(a: &(dyn Val + 'v), b: &(dyn Val + 'v)) -> bool {
    let plain = |value: &(dyn Val + 'v)| match value.get_type().kind() {
        Kind::String | Kind::Int | Kind::UInt | Kind::Timestamp => Value::try_from(value).ok(),
        _ => None,
    };
    a.equals(b)
        || plain(a).zip(plain(b)).is_some_and(|both| match both {
            (Value::String(text), Value::Int(id)) | (Value::Int(id), Value::String(text)) => {
                *text == id.to_string()
            }
            (a, b) => (Moment::of(&a).zip(Moment::of(&b)))
                .is_some_and(|(a, b)| a.since(b).is_ok_and(|gap| gap.is_zero())),
        })
}

fn is_in<'b, 'v>(both: Operands<'b, 'v>) -> Outcome<CowVal<'b, 'v>> {
    let (value, all) = (&*both[0], &*both[1]);
    all.as_iterable()
        .ok_or_else(|| refusal("`in` needs a list or a map"))?;
    charge(all)?;
    let is_in = items(all).any(|item| equals(value, item));
    Ok(CowVal::owned(CelBool::from(is_in)))
}

fn sum<'b, 'v>(list: Operands<'b, 'v>) -> Outcome<CowVal<'b, 'v>> {
    charge(&*list[0])?;
    let total = items(&*list[0]).try_fold(Value::Int(0), |total, item| {
        work_out(&total, &Value::try_from(item)?, Decimal::checked_add)
    });
    Ok(CowVal::Owned(Box::<dyn Val>::try_from(total?)?))
}
