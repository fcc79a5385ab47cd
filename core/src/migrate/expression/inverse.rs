//! Solves an expression for the field that it reads.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, Expr, LiteralValue, operators};
use serde_json::Value;

use super::{Read, SCOPE, parse, syntax};

/// These leave many values as they are. Whoever uses an inverse checks it on each value.
const ROUNDINGS: [&str; 5] = ["round", "floor", "ceil", "int", "double"];

/// The expression that reads `fields` of `self`.
pub fn spell(fields: &[String]) -> String {
    let selections = fields.iter().map(|name| format!("[{}]", Value::from(name.as_str())));
    std::iter::once(SCOPE.to_owned()).chain(selections).collect()
}

/// For arithmetic of one field of `self` and numbers, that field and the expression that gives its
/// value from `result`.
pub fn invert(source: &str, result: &str) -> Option<(Vec<String>, String)> {
    solve(&parse(source).ok()?, result.to_owned())
}

fn solve(tree: &IdedExpr, result: String) -> Option<(Vec<String>, String)> {
    if let Some(read) = syntax::selection(tree).map(Read::new) {
        return (!read.in_document).then_some((read.fields, result));
    }
    let Expr::Call(CallExpr { func_name, target: None, args }) = &tree.expr else { return None };
    if ROUNDINGS.contains(&func_name.as_str()) {
        return solve(args.first()?, result);
    }
    let [left, right] = &args[..] else { return None };
    let (inner, solved) = match (func_name.as_str(), number(left), number(right)) {
        (operators::ADD, None, Some(number)) => (left, format!("({result} - {number})")),
        (operators::ADD, Some(number), None) => (right, format!("({result} - {number})")),
        (operators::SUBSTRACT, None, Some(number)) => (left, format!("({result} + {number})")),
        (operators::SUBSTRACT, Some(number), None) => (right, format!("({number} - {result})")),
        (operators::MULTIPLY, None, Some(number)) => (left, format!("({result} / {number})")),
        (operators::MULTIPLY, Some(number), None) => (right, format!("({result} / {number})")),
        (operators::DIVIDE, None, Some(number)) => (left, format!("({result} * {number})")),
        (operators::DIVIDE, Some(number), None) => (right, format!("({number} / {result})")),
        _ => return None,
    };
    solve(inner, solved)
}

fn number(tree: &IdedExpr) -> Option<String> {
    match &tree.expr {
        Expr::Literal(LiteralValue::Int(number)) => Some(format!("({})", number.inner())),
        Expr::Literal(LiteralValue::Double(number)) => Some(format!("({:?})", number.inner())),
        _ => None,
    }
}
