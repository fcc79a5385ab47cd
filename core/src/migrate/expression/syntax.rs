//! Reads and adapts an expression's tree.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators};
use serde_json::Value;

use super::ExpressionError;
use super::functions::{self, CHARGE, COMPUTE, ROUND, SPELL, SUBSTITUTES};

/// Where the macros, such as `map`, gather their results.
const ACCUMULATOR: &str = "@result";

/// These pass numbers on, or never look at one.
const PASSING: [&str; 12] = [
    operators::CONDITIONAL,
    operators::INDEX,
    operators::OPT_INDEX,
    operators::OPT_SELECT,
    operators::LOGICAL_AND,
    operators::LOGICAL_OR,
    operators::LOGICAL_NOT,
    operators::NOT_STRICTLY_FALSE,
    "of",
    "or",
    "orValue",
    "size",
];

fn children(tree: &mut IdedExpr) -> Vec<&mut IdedExpr> {
    match &mut tree.expr {
        Expr::Call(call) => call.target.as_deref_mut().into_iter().chain(&mut call.args).collect(),
        Expr::Comprehension(it) => {
            vec![&mut it.iter_range, &mut it.loop_cond, &mut it.loop_step, &mut it.result]
        }
        Expr::List(list) => list.elements.iter_mut().collect(),
        Expr::Map(map) => (map.entries.iter_mut())
            .flat_map(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => vec![&mut entry.key, &mut entry.value],
                EntryExpr::StructField(field) => vec![&mut field.value],
            })
            .collect(),
        Expr::Select(select) => vec![&mut select.operand],
        _ => Vec::new(),
    }
}

/// Refuses a call that would fail on any document.
pub fn check_calls(tree: &mut IdedExpr) -> Result<(), ExpressionError> {
    if let Expr::Call(CallExpr { func_name, target, args }) = &tree.expr
        && !functions::takes(func_name, target.is_some(), args.len())
    {
        return Err(ExpressionError::Arguments { function: func_name.clone(), count: args.len() });
    }
    children(tree).into_iter().try_for_each(check_calls)
}

/// Each field that is tested for being equal to a literal, with a value of the literal's type.
pub fn comparisons(tree: &mut IdedExpr) -> Vec<(Vec<String>, Value)> {
    let like = |literal: &IdedExpr| match &literal.expr {
        Expr::Literal(LiteralValue::Boolean(_)) => Some(Value::from(false)),
        Expr::Literal(LiteralValue::String(_)) => Some("".into()),
        Expr::Literal(LiteralValue::Int(_) | LiteralValue::UInt(_) | LiteralValue::Double(_)) => {
            Some(0.into())
        }
        _ => None,
    };
    if let Expr::Call(CallExpr { func_name, args, .. }) = &tree.expr
        && let (operators::EQUALS, [left, right]) = (func_name.as_str(), &args[..])
        && let Some(found) = selection(left).zip(like(right)).or(selection(right).zip(like(left)))
    {
        return vec![found];
    }
    children(tree).into_iter().flat_map(comparisons).collect()
}

/// Routes arithmetic, and whatever can make a value larger, through our own functions.
pub fn adapt(tree: &mut IdedExpr) {
    let builds = matches!(tree.expr, Expr::List(_) | Expr::Map(_));
    for child in children(tree) {
        adapt(child);
        if builds {
            wrap(child, CHARGE);
        }
    }
    if let Expr::Call(CallExpr { func_name, args, .. }) = &mut tree.expr
        && !PASSING.contains(&func_name.as_str())
        && !functions::is_ours(func_name)
    {
        let variables = args.iter_mut().filter(|it| !matches!(it.expr, Expr::Literal(_)));
        let adapter = match func_name.as_str() {
            "string" => SPELL,
            operators::EQUALS | operators::NOT_EQUALS | operators::IN | "type" => ROUND,
            _ => COMPUTE,
        };
        variables.for_each(|it| wrap(it, adapter));
    }
    let accumulates = |it: &IdedExpr| matches!(&it.expr, Expr::Ident(name) if name == ACCUMULATOR);
    if let Expr::Call(call) = &mut tree.expr
        && let Some((_, ours, _)) = SUBSTITUTES.iter().find(|it| it.0 == call.func_name)
        && !call.args.first().is_some_and(accumulates)
    {
        call.func_name = (*ours).to_owned();
        call.args.splice(..0, call.target.take().map(|target| *target));
    }
}

fn wrap(tree: &mut IdedExpr, function: &str) {
    let args = vec![std::mem::take(tree)];
    tree.expr = Expr::Call(CallExpr { func_name: function.to_owned(), target: None, args });
}

/// Each name with the fields selected from it: `a.b["c"] + d` gives a, b, c and d.
pub fn selections(tree: &IdedExpr) -> Vec<Vec<String>> {
    fn collect(tree: &mut IdedExpr, found: &mut Vec<Vec<String>>) {
        match selection(tree) {
            Some(chain) => found.push(chain),
            None => children(tree).into_iter().for_each(|child| collect(child, found)),
        }
    }
    let mut found = Vec::new();
    collect(&mut tree.clone(), &mut found);
    found
}

/// The field whose value is the result, as in `a.b`, `x ? a : b` and `self.?a.orValue(0)`, if it
/// is there.
pub fn chosen_field(
    tree: &IdedExpr,
    holds: &impl Fn(&IdedExpr) -> Option<bool>,
) -> Option<Vec<String>> {
    match &tree.expr {
        Expr::Select(select) if select.test => None,
        Expr::Call(CallExpr { func_name, target, args }) => match (func_name.as_str(), &args[..]) {
            (operators::CONDITIONAL, [condition, yes, no]) => {
                chosen_field(if holds(condition)? { yes } else { no }, holds)
            }
            ("orValue", [_]) => selection(target.as_ref()?),
            _ => selection(tree),
        },
        _ => selection(tree),
    }
}

pub fn selection(tree: &IdedExpr) -> Option<Vec<String>> {
    let (operand, field) = match &tree.expr {
        Expr::Ident(name) => return Some(vec![name.clone()]),
        Expr::Select(select) => (&*select.operand, select.field.as_str()),
        Expr::Call(CallExpr { func_name, args, .. }) => {
            let selects = [operators::INDEX, operators::OPT_INDEX, operators::OPT_SELECT];
            match (&args[..], selects.contains(&func_name.as_str())) {
                ([of, IdedExpr { expr: Expr::Literal(LiteralValue::String(name)), .. }], true) => {
                    (of, name.inner())
                }
                _ => return None,
            }
        }
        _ => return None,
    };
    Some([selection(operand)?, vec![field.to_owned()]].concat())
}
