//! Notes and checks what a parsed expression names, and swaps in our own operators.

use cel::common::ast::{CallExpr, EntryExpr, Expr, IdedExpr, LiteralValue, operators as op};

use super::moment::Moment;
use super::operators;
use crate::contract::nearest;

const MAX_DEPTH: usize = 32;
const VARIABLES: [&str; 5] = ["args", "today", "now", "context", "calls"];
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
/// For a hint. The evaluator knows a few more.
const FUNCTIONS: [&str; 12] = [
    "size",
    "sum",
    "contains",
    "startsWith",
    "endsWith",
    "matches",
    "lowerAscii",
    "int",
    "double",
    "string",
    "timestamp",
    "duration",
];

/// Whether a record can have this name.
pub fn is_free_name(name: &str) -> bool {
    let is_taken = VARIABLES.contains(&name) || TYPE_NAMES.contains(&name) || name == "call";
    let parsed = super::Expression::new(name, &[name]);
    !is_taken && parsed.is_ok_and(|expression| expression.records == [name])
}

#[derive(Default)]
pub struct Survey<'m> {
    pub arguments: Vec<String>,
    pub context: Vec<String>,
    pub records: Vec<String>,
    pub tools: Vec<String>,
    pub reads_calls: bool,
    more: &'m [&'m str],
    /// The variables of the loops around the present node.
    bound: Vec<String>,
}

impl<'m> Survey<'m> {
    pub fn of(tree: &mut IdedExpr, more: &'m [&'m str]) -> Result<Self, String> {
        let mut survey = Self {
            more,
            ..Self::default()
        };
        survey.visit(tree, 0)?;
        Ok(survey)
    }

    fn visit(&mut self, node: &mut IdedExpr, depth: usize) -> Result<(), String> {
        if depth == MAX_DEPTH {
            return Err(format!(
                "an expression can nest {MAX_DEPTH} operations deep"
            ));
        }
        match path(node) {
            Some((root, path)) => self.note(root, path)?,
            None => self.visit_parts(node, depth + 1)?,
        }
        *node = match std::mem::take(&mut node.expr) {
            Expr::Call(made) if made.target.is_none() => self.operator(made),
            // JSON writes what is absent as null.
            Expr::Select(mut select) if select.test => {
                let has = leaf(Expr::Select(select.clone()));
                select.test = false;
                let null = leaf(Expr::Literal(LiteralValue::Null));
                let is_set = call(op::NOT_EQUALS, [leaf(Expr::Select(select)), null]);
                call(op::LOGICAL_AND, [has, is_set])
            }
            Expr::Comprehension(mut each) => {
                each.iter_range = call(operators::COUNTED, [each.iter_range]);
                leaf(Expr::Comprehension(each))
            }
            other => leaf(other),
        };
        Ok(())
    }

    fn note(&mut self, root: &str, path: String) -> Result<(), String> {
        match root {
            _ if self.bound.iter().any(|own| own == root) => {}
            "args" => self.arguments.push(path),
            "context" => self.context.push(path),
            "calls" => self.reads_calls = true,
            _ if VARIABLES.contains(&root) || TYPE_NAMES.contains(&root) => {}
            "call" if self.more.contains(&root) => {}
            _ if self.more.contains(&root) => self.records.push(root.to_owned()),
            _ => {
                let hint = match nearest(root, VARIABLES.iter().chain(self.more).copied()) {
                    Some(name) => format!("did you mean `{name}`?"),
                    None if path.is_empty() => format!("did you mean `args.{root}`?"),
                    None => "no [[record]] before it has that name".into(),
                };
                return Err(format!("`{root}` is unknown in an expression; {hint}"));
            }
        }
        Ok(())
    }

    fn visit_parts(&mut self, node: &mut IdedExpr, depth: usize) -> Result<(), String> {
        let parts: Vec<&mut IdedExpr> = match &mut node.expr {
            Expr::Select(select) => vec![&mut select.operand],
            Expr::Call(made) => {
                let name = &made.func_name;
                if name.starts_with(char::is_alphabetic) && !operators::is_function(name) {
                    let meant =
                        nearest(name, FUNCTIONS).map(|name| format!("did you mean `{name}`?"));
                    let hint =
                        meant.unwrap_or(format!("the usual ones are {}", FUNCTIONS.join(", ")));
                    return Err(format!("there is no function `{name}`; {hint}"));
                }
                let target = made.target.as_deref_mut();
                target.into_iter().chain(&mut made.args).collect()
            }
            Expr::List(list) => list.elements.iter_mut().collect(),
            Expr::Map(map) => (map.entries.iter_mut())
                .flat_map(|entry| match &mut entry.expr {
                    EntryExpr::MapEntry(entry) => vec![&mut entry.key, &mut entry.value],
                    EntryExpr::StructField(_) => Vec::new(),
                })
                .collect(),
            Expr::Comprehension(each) => {
                self.visit(&mut each.iter_range, depth)?;
                let second = each.iter_var2.clone().unwrap_or_default();
                self.bound
                    .extend([each.iter_var.clone(), second, each.accu_var.clone()]);
                self.visit(&mut each.loop_step, depth)?;
                self.bound.truncate(self.bound.len() - 3);
                Vec::new()
            }
            Expr::Struct(made) => return Err(format!("there is no type `{}`", made.type_name)),
            _ => Vec::new(),
        };
        parts
            .into_iter()
            .try_for_each(|part| self.visit(part, depth))
    }

    fn operator(&mut self, made: CallExpr) -> IdedExpr {
        let (name, args) = (made.func_name.as_str(), made.args);
        let is = |names: &[&str]| {
            (args.iter())
                .any(|arg| matches!(&arg.expr, Expr::Ident(own) if names.contains(&&**own)))
        };
        let is_accumulator = self.bound.last().is_some_and(|own| is(&[own]));
        let texts = || args.iter().flat_map(texts_of);
        let is_tool = |arg: &IdedExpr| {
            let root = path(arg).filter(|(_, path)| path == "tool");
            root.is_some_and(|(root, _)| self.bound.iter().any(|own| own == root))
        };
        if matches!(name, op::EQUALS | op::IN) && args.iter().any(is_tool) {
            self.tools.extend(texts().map(str::to_owned));
        }
        let compared = |args| {
            let zero = leaf(Expr::Literal(LiteralValue::Int(0.into())));
            call(name, [call(operators::COMPARE, args), zero])
        };
        match name {
            _ if is_accumulator => call(name, args),
            op::EQUALS | op::NOT_EQUALS if is(&["today", "now"]) => compared(args),
            op::NOT_EQUALS => call(op::LOGICAL_NOT, [call(&operators::own(op::EQUALS), args)]),
            // Beside a text of the author's that is no date, the order of the alphabet is meant.
            op::LESS | op::LESS_EQUALS | op::GREATER | op::GREATER_EQUALS
                if texts().all(|text| Moment::parse(text).is_some()) =>
            {
                compared(args)
            }
            _ if operators::is_function(&operators::own(name)) => call(&operators::own(name), args),
            _ => call(name, args),
        }
    }
}

fn leaf(expr: Expr) -> IdedExpr {
    IdedExpr { id: 0, expr }
}

fn call(name: &str, args: impl IntoIterator<Item = IdedExpr>) -> IdedExpr {
    leaf(Expr::Call(CallExpr {
        func_name: name.to_owned(),
        target: None,
        args: args.into_iter().collect(),
    }))
}

fn texts_of(node: &IdedExpr) -> Vec<&str> {
    match &node.expr {
        Expr::Literal(LiteralValue::String(text)) => vec![text.inner()],
        Expr::List(list) => list.elements.iter().flat_map(texts_of).collect(),
        _ => Vec::new(),
    }
}

/// `args` and `address.zip`, for `args.address.zip`.
fn path(node: &IdedExpr) -> Option<(&str, String)> {
    match &node.expr {
        Expr::Ident(name) => Some((name, String::new())),
        Expr::Select(select) => Some(match path(&select.operand)? {
            (root, outer) if outer.is_empty() => (root, select.field.clone()),
            (root, outer) => (root, format!("{outer}.{}", select.field)),
        }),
        _ => None,
    }
}
