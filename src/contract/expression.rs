//! A contract's conditions, in the Common Expression Language, over `args` and `today`.
//!
//! The evaluator has no limit of its own. So an expression is short and has few loops, and the
//! more its loops nest, the smaller the arguments must be.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock};
use std::thread;

use cel::common::ast::{EntryExpr, Expr, IdedExpr, LiteralValue, operators};
use cel::parser::Parser;
use cel::{Context, Env, ExecutionError};
use serde_json::Value;

use super::nearest;

const LONGEST: usize = 1000;
const PARSER_STACK: usize = 64 << 20;
const MAX_DEPTH: usize = 24;
const MAX_LOOPS: usize = 4;
/// The most values in the arguments, for loops that nest no, one and two deep.
const MAX_VALUES: [usize; 3] = [100_000, 5_000, 500];
const VARIABLES: [&str; 2] = ["args", "today"];
const TYPE_NAMES: [&str; 9] = [
    "int",
    "uint",
    "double",
    "bool",
    "string",
    "bytes",
    "list",
    "map",
    "null_type",
];

#[derive(Clone, Debug)]
pub struct Expression {
    pub source: String,
    /// The paths under `args` that it names, in order.
    pub arguments: Vec<String>,
    tree: Arc<IdedExpr>,
    /// CEL does not mix whole numbers and fractions in arithmetic, and JSON does not tell them
    /// apart. Where `tree` fails, this one is tried, in which every number is a fraction.
    in_fractions: Arc<IdedExpr>,
    nesting: usize,
}

#[derive(Default)]
struct Survey {
    arguments: Vec<String>,
    unknown: Option<String>,
    /// The variables of the loops around the present node.
    bound: Vec<String>,
    depth: usize,
    is_too_deep: bool,
    loops: usize,
    nesting: usize,
}

impl Expression {
    /// An error says what is wrong with the text.
    pub fn new(source: &str) -> Result<Self, String> {
        if source.len() > LONGEST {
            return Err(format!("an expression can have at most {LONGEST} bytes"));
        }
        let first_error = |all: cel::ParseErrors| {
            all.errors
                .first()
                .map(|error| format!(" at column {}: {:.120}", error.pos.1, error.msg))
        };
        let parse = || {
            Parser::new()
                .max_recursion_depth(32)
                .parse(source)
                .map_err(first_error)
        };
        // The parser needs a deep stack, and may panic.
        let parsed = thread::scope(|scope| {
            thread::Builder::new()
                .stack_size(PARSER_STACK)
                .spawn_scoped(scope, parse)
                .ok()?
                .join()
                .ok()
        });
        let tree = parsed
            .unwrap_or(Err(None))
            .map_err(|cause| format!("`{source}` is not valid CEL{}", cause.unwrap_or_default()))?;
        let (mut in_fractions, mut survey) = (tree.clone(), Survey::default());
        survey.visit(&mut in_fractions);
        if let Some(name) = survey.unknown {
            let meant = nearest(&name, VARIABLES).map_or(format!("args.{name}"), str::to_owned);
            return Err(format!(
                "`{name}` is unknown in an expression; did you mean `{meant}`?"
            ));
        }
        if survey.is_too_deep {
            return Err(format!(
                "an expression can nest {MAX_DEPTH} operations deep"
            ));
        }
        if survey.loops > MAX_LOOPS || survey.nesting >= MAX_VALUES.len() {
            return Err(format!(
                "an expression can have {MAX_LOOPS} loops such as `all`, nested two deep"
            ));
        }
        Ok(Self {
            source: source.to_owned(),
            arguments: survey.arguments,
            tree: tree.into(),
            in_fractions: in_fractions.into(),
            nesting: survey.nesting,
        })
    }

    /// `today` is an ISO date. An error is for the model and the operator, and quotes no value.
    pub fn holds(&self, args: &Value, today: &str) -> Result<bool, String> {
        static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| Env::stdlib().into());
        let run = |tree: &IdedExpr, in_fractions| {
            let mut budget = MAX_VALUES[self.nesting];
            let args =
                convert(args, in_fractions, &mut budget).ok_or("the arguments are too large")?;
            let mut context = Context::with_env(Arc::clone(&ENV));
            context.add_variable_from_value("args", args);
            context.add_variable_from_value("today", today);
            match catch_unwind(AssertUnwindSafe(|| context.resolve(tree))) {
                Ok(Ok(cel::Value::Bool(holds))) => Ok(holds),
                Ok(Ok(_)) => Err("it is neither true nor false"),
                Ok(Err(ExecutionError::NoSuchKey(_))) => Err("an argument that it names is absent"),
                _ => Err("a value has the wrong type or form for it"),
            }
        };
        let result = run(&self.tree, false)
            .or_else(|cause| run(&self.in_fractions, true).map_err(|_| cause));
        result.map_err(|cause| {
            format!(
                "the contract's condition `{}` cannot be evaluated: {cause}",
                self.source
            )
        })
    }
}

impl Survey {
    fn visit(&mut self, node: &mut IdedExpr) {
        self.depth += 1;
        self.is_too_deep |= self.depth > MAX_DEPTH;
        if !self.is_too_deep {
            self.read(node);
        }
        self.depth -= 1;
    }

    /// Notes what a node names, and turns its whole numbers into fractions.
    fn read(&mut self, node: &mut IdedExpr) {
        if let Some(path) = argument_path(node).filter(|path| !path.is_empty()) {
            return self.arguments.push(path);
        }
        match &mut node.expr {
            Expr::Ident(name) => {
                let mut known = VARIABLES
                    .into_iter()
                    .chain(TYPE_NAMES)
                    .chain(self.bound.iter().map(String::as_str));
                if !known.any(|known| known == name) {
                    self.unknown.get_or_insert_with(|| name.clone());
                }
            }
            Expr::Literal(LiteralValue::Int(whole)) => {
                node.expr = Expr::Literal(LiteralValue::Double((**whole as f64).into()))
            }
            Expr::Select(select) => self.visit(&mut select.operand),
            Expr::Call(call) => {
                let is_index = |at: usize, arg: &IdedExpr| {
                    call.func_name == operators::INDEX
                        && at == 1
                        && matches!(arg.expr, Expr::Literal(_))
                };
                let args = call
                    .args
                    .iter_mut()
                    .enumerate()
                    .filter(|(at, arg)| !is_index(*at, arg));
                call.target
                    .as_deref_mut()
                    .into_iter()
                    .chain(args.map(|(_, arg)| arg))
                    .for_each(|part| self.visit(part));
            }
            Expr::List(list) => list.elements.iter_mut().for_each(|item| self.visit(item)),
            Expr::Map(map) => {
                for entry in &mut map.entries {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        self.visit(&mut entry.value);
                    }
                }
            }
            Expr::Comprehension(each) => {
                self.visit(&mut each.iter_range);
                let second = each.iter_var2.clone().unwrap_or_default();
                self.bound
                    .extend([each.iter_var.clone(), second, each.accu_var.clone()]);
                (self.loops, self.nesting) =
                    (self.loops + 1, self.nesting.max(self.bound.len() / 3));
                for part in [
                    &mut each.accu_init,
                    &mut each.loop_cond,
                    &mut each.loop_step,
                    &mut each.result,
                ] {
                    self.visit(part);
                }
                self.bound.truncate(self.bound.len() - 3);
            }
            _ => {}
        }
    }
}

/// `address.zip` for `args.address.zip`.
fn argument_path(node: &IdedExpr) -> Option<String> {
    match &node.expr {
        Expr::Ident(name) if name == "args" => Some(String::new()),
        Expr::Select(select) => Some(match argument_path(&select.operand)? {
            outer if outer.is_empty() => select.field.clone(),
            outer => format!("{outer}.{}", select.field),
        }),
        _ => None,
    }
}

/// None once the budget is spent. A null member is left out, so that `has` is false for it.
fn convert(value: &Value, in_fractions: bool, budget: &mut usize) -> Option<cel::Value> {
    *budget = budget.checked_sub(1)?;
    Some(match value {
        Value::Null => cel::Value::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => match number.as_i64().filter(|_| !in_fractions) {
            Some(whole) => whole.into(),
            None => number.as_f64()?.into(),
        },
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items
            .iter()
            .map(|item| convert(item, in_fractions, budget))
            .collect::<Option<Vec<_>>>()?
            .into(),
        Value::Object(members) => {
            let kept = members
                .iter()
                .filter(|(_, member)| in_fractions || !member.is_null());
            let converted = kept
                .map(|(name, member)| Some((name.clone(), convert(member, in_fractions, budget)?)));
            converted.collect::<Option<HashMap<_, _>>>()?.into()
        }
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn holds(source: &str) -> Result<bool, String> {
        let args = json!({"amount": 120.5, "qty": 3, "end": "2027-01-09", "note": null, "items": [{"qty": 2}]});
        Expression::new(source)?.holds(&args, "2027-01-06")
    }

    #[test]
    fn numbers_dates_lists_and_absent_arguments_work_as_people_expect() {
        for source in [
            "args.amount > 100",
            "args.qty * args.amount > 360",
            "args.amount * 2 == 241 && args.items[0].qty == 2",
            "args.qty % 2 == 1",
            "args.end > today",
            "timestamp(args.end + 'T00:00:00Z') - timestamp(today + 'T00:00:00Z') <= duration('72h')",
            "args.items.all(item, item.qty <= 5) && size(args.items) == 1",
            "!has(args.note) && !has(args.other)",
            "args.note == null",
        ] {
            assert_eq!(holds(source), Ok(true), "{source}");
        }
    }

    #[test]
    fn what_cannot_be_read_or_evaluated_says_why() {
        for (source, cause) in [
            ("args.amount >", "not valid CEL"),
            ("amount > 1", "did you mean `args.amount`?"),
            ("args.other > 1", "is absent"),
            ("args.end > 1", "wrong type"),
            ("args.amount", "neither true nor false"),
            (
                "args.a.all(x, args.a.all(y, args.a.all(z, true)))",
                "nested two deep",
            ),
            (&"(".repeat(900), "not valid CEL"),
            (&format!("1{}", "+1".repeat(28)), "operations deep"),
            (&format!("1{}", "+1".repeat(22)), "neither true"),
        ] {
            assert!(
                holds(source).is_err_and(|error| error.contains(cause)),
                "{source}: {:?}",
                holds(source)
            );
        }
        let nested = Expression::new("args.a.all(x, args.a.all(y, x == y))").unwrap();
        assert!(
            nested
                .holds(&json!({"a": vec![1; 600]}), "")
                .unwrap_err()
                .contains("too large")
        );
    }
}
