//! What expressions can call, and the bounds on their work.
//!
//! The language keeps integers and floats apart, but JSON does not: a field may be `30` in one
//! document and `30.5` in the next. So arithmetic here takes both, and `/` never truncates.

use std::cell::Cell;
use std::sync::{Arc, LazyLock};

use bigdecimal::Zero;
use cel::common::ast::operators;
use cel::extractors::Arguments;
use cel::{Context, DeclarationError, Env, ExecutionError, ResolveResult, RuntimeOptions, Value};

use super::ExpressionError;
use super::{decimal, values};

const MAX_ITERATIONS: u64 = 1_000_000;
/// Roughly in bytes: how much one evaluation may build.
const MAX_BUILT: usize = 64 << 20;
const VALUE_BYTES: usize = 32;
/// What one operation on decimals counts as.
const DECIMAL_BYTES: usize = 256;

type Function = fn(&[Value]) -> ResolveResult;

/// Passes a value on, and counts it as built.
pub const CHARGE: &str = "@charge";
/// These three make a number with all its digits into one that the language's own functions take.
pub const ROUND: &str = "@round";
pub const COMPUTE: &str = "@compute";
pub const SPELL: &str = "@spell";

type Adapter = fn(&Value) -> ResolveResult;

const ADAPTERS: [(&str, Adapter); 4] = [
    (CHARGE, |it| built(it.clone())),
    (ROUND, |it| Ok(values::rounded(it))),
    (COMPUTE, |it| refuse_id(it).map_or_else(|| Ok(values::rounded(it)), Err)),
    (SPELL, |it| Ok(values::spelt(it))),
];

/// A function or operator of the language, our name for what takes its place, and that.
pub const SUBSTITUTES: [(&str, &str, Function); 6] = [
    (operators::ADD, "@add", add),
    (operators::SUBSTRACT, "@subtract", |it| {
        arithmetic("-", it, i128::checked_sub, |a, b| Some(a - b), |a, b| a - b)
    }),
    (operators::MULTIPLY, "@multiply", |it| {
        arithmetic("*", it, i128::checked_mul, |a, b| Some(a * b), |a, b| a * b)
    }),
    (operators::DIVIDE, "@divide", |it| {
        arithmetic("/", it, whole_quotient, |a, b| (!b.is_zero()).then(|| a / b), |a, b| a / b)
    }),
    ("replace", "@replace", replace),
    ("join", "@join", join),
];

type Formula = fn(&[f64]) -> Option<f64>;

/// From `libm`, so that the server and the browser agree to the last digit.
const FORMULAS: [(&str, Formula); 20] = [
    ("pi", |it| it.is_empty().then_some(std::f64::consts::PI)),
    ("abs", |it| one(it, f64::abs)),
    ("floor", |it| one(it, f64::floor)),
    ("ceil", |it| one(it, f64::ceil)),
    ("round", |it| one(it, f64::round).or_else(|| two(it, decimal::round))),
    ("sqrt", |it| one(it, f64::sqrt)),
    ("pow", |it| two(it, libm::pow)),
    ("exp", |it| one(it, libm::exp)),
    ("ln", |it| one(it, libm::log)),
    ("log10", |it| one(it, libm::log10)),
    ("hypot", |it| two(it, libm::hypot)),
    ("sin", |it| one(it, libm::sin)),
    ("cos", |it| one(it, libm::cos)),
    ("tan", |it| one(it, libm::tan)),
    ("asin", |it| one(it, libm::asin)),
    ("acos", |it| one(it, libm::acos)),
    ("atan", |it| one(it, libm::atan)),
    ("atan2", |it| two(it, libm::atan2)),
    ("degrees", |it| one(it, f64::to_degrees)),
    ("radians", |it| one(it, f64::to_radians)),
];

thread_local! {
    static ROOT: Result<Context<'static, 'static>, ExpressionError> = root();
    static BUILT: Cell<usize> = const { Cell::new(0) };
}

pub fn environment() -> Result<Arc<Env>, ExpressionError> {
    static SHARED: LazyLock<Result<Arc<Env>, DeclarationError>> = LazyLock::new(|| {
        let mut env = Env::stdlib();
        env.add_extension(cel::extensions::math)?;
        env.add_extension(cel::extensions::strings)?;
        env.set_options(RuntimeOptions::default().with_max_iterations(MAX_ITERATIONS));
        Ok(Arc::new(env))
    });
    SHARED.clone().map_err(ExpressionError::environment)
}

fn root() -> Result<Context<'static, 'static>, ExpressionError> {
    let mut context = Context::with_env(environment()?);
    for (name, adapt) in ADAPTERS {
        let call = move |Arguments(arguments)| adapt(arguments.first().unwrap_or(&Value::Null));
        context.add_function(name, call).map_err(ExpressionError::environment)?;
    }
    for (_, name, function) in SUBSTITUTES {
        let call = move |Arguments(arguments)| function(&arguments);
        context.add_function(name, call).map_err(ExpressionError::environment)?;
    }
    for (name, formula) in FORMULAS {
        let call = move |Arguments(arguments)| -> ResolveResult {
            let numbers: Option<Vec<f64>> = arguments.iter().map(float).collect();
            let result = numbers.and_then(|numbers| formula(&numbers));
            result.map(Value::Float).ok_or_else(|| misapplied(name, &arguments))
        };
        context.add_function(name, call).map_err(ExpressionError::environment)?;
    }
    Ok(context)
}

/// Runs one evaluation.
pub fn with_context<T>(
    run: impl FnOnce(&mut Context<'_, 'static>) -> T,
) -> Result<T, ExpressionError> {
    BUILT.set(0);
    ROOT.with(|root| Ok(run(&mut root.as_ref().map_err(Clone::clone)?.new_inner_scope())))
}

/// Operators, and the calls that macros expand to, are not spelt like names and always exist.
pub fn exists(name: &str) -> bool {
    let is_declared = |env: Arc<Env>| {
        let mut spellings = ["", "math.", "strings.", "optional."].into_iter();
        spellings.any(|namespace| env.function(&format!("{namespace}{name}")).is_some())
    };
    !name.bytes().all(|byte| byte.is_ascii_alphanumeric())
        || FORMULAS.iter().any(|formula| formula.0 == name)
        || environment().is_ok_and(is_declared)
}

/// Whether any values could make a call work that has so many arguments beside its target.
pub fn takes(name: &str, has_target: bool, arguments: usize) -> bool {
    if let Some((_, formula)) = FORMULAS.iter().find(|it| it.0 == name) {
        // The target may be the namespace `math`.
        return has_target || formula(&vec![1.0; arguments]).is_some();
    }
    let count = arguments + usize::from(has_target);
    let accepts = |env: Arc<Env>| {
        // The target of a function that is in a namespace is no argument.
        let is_qualified = ["math.", "strings.", "optional."]
            .iter()
            .any(|namespace| env.function(&format!("{namespace}{name}")).is_some());
        let declared = env.function(name).filter(|_| !is_qualified);
        declared.is_none_or(|it| it.overloads().any(|overload| overload.arg_types().len() == count))
    };
    !name.bytes().all(|byte| byte.is_ascii_alphanumeric()) || environment().is_ok_and(accepts)
}

pub fn is_ours(name: &str) -> bool {
    SUBSTITUTES.iter().any(|it| it.0 == name) || FORMULAS.iter().any(|it| it.0 == name)
}

/// Not a mere mismatch of types, which would make a condition false.
fn refuse_id(value: &Value) -> Option<ExecutionError> {
    let cause = "a number beyond 64 bits can only be copied, or tested with == and !=";
    let id = values::digits(value).filter(|number| !number.is_f64());
    id.map(|_| ExecutionError::function_error("", cause))
}

fn misapplied(name: &str, arguments: &[Value]) -> ExecutionError {
    if let Some(refusal) = arguments.iter().find_map(refuse_id) {
        return refusal;
    }
    let types = arguments.iter().map(|argument| match argument {
        Value::Opaque(other) => other.runtime_type_name().to_owned(),
        _ => argument.type_of().to_string(),
    });
    ExecutionError::no_such_overload(name, types.collect())
}

fn one(numbers: &[f64], formula: fn(f64) -> f64) -> Option<f64> {
    <[f64; 1]>::try_from(numbers).ok().map(|[x]| formula(x))
}

fn two(numbers: &[f64], formula: fn(f64, f64) -> f64) -> Option<f64> {
    <[f64; 2]>::try_from(numbers).ok().map(|[x, y]| formula(x, y))
}

fn integer(value: &Value) -> Option<i128> {
    match value {
        Value::Int(number) => Some((*number).into()),
        Value::UInt(number) => Some((*number).into()),
        _ => None,
    }
}

fn float(value: &Value) -> Option<f64> {
    match value {
        Value::Float(number) => Some(*number),
        _ => integer(value).map(|number| number as f64).or_else(|| values::long_decimal(value)),
    }
}

fn whole_quotient(dividend: i128, divisor: i128) -> Option<i128> {
    (dividend.checked_rem(divisor)? == 0).then(|| dividend / divisor)
}

/// Exact for integers, as long as the result is one.
fn arithmetic(
    operator: &str,
    operands: &[Value],
    exact: fn(i128, i128) -> Option<i128>,
    written: decimal::Operation,
    rounded: fn(f64, f64) -> f64,
) -> ResolveResult {
    let [left, right] = operands else { return Err(misapplied(operator, operands)) };
    if let Some(result) = integer(left).zip(integer(right)).and_then(|(a, b)| exact(a, b)) {
        let fitted =
            result.try_into().map(Value::Int).or_else(|_| result.try_into().map(Value::UInt));
        return fitted
            .map_err(|_| ExecutionError::function_error(operator, "the result exceeds 64 bits"));
    }
    spend(DECIMAL_BYTES)?;
    if let Some(result) = decimal::apply(written, left, right) {
        return Ok(result);
    }
    let result = float(left).zip(float(right)).map(|(a, b)| Value::Float(rounded(a, b)));
    result.ok_or_else(|| misapplied(operator, operands))
}

fn add(operands: &[Value]) -> ResolveResult {
    match operands {
        [Value::String(left), Value::String(right)] => built(format!("{left}{right}").into()),
        [Value::List(left), Value::List(right)] => {
            built(Value::List(Arc::new([&left[..], right].concat())))
        }
        _ => arithmetic("+", operands, i128::checked_add, |a, b| Some(a + b), |a, b| a + b),
    }
}

/// A fourth argument limits the replacements, unless it is negative.
fn replace(arguments: &[Value]) -> ResolveResult {
    let misapplied = || misapplied("replace", arguments);
    let [Value::String(text), Value::String(old), Value::String(new), rest @ ..] = arguments else {
        return Err(misapplied());
    };
    let limit = rest.first().map_or(Some(-1), integer).ok_or_else(misapplied)?;
    let count = text.matches(old.as_str()).take(limit.try_into().unwrap_or(usize::MAX)).count();
    spend(count.saturating_mul(new.len()).saturating_add(text.len()))?;
    Ok(text.replacen(old.as_str(), new, count).into())
}

fn join(arguments: &[Value]) -> ResolveResult {
    fn text(value: &Value) -> Option<&str> {
        if let Value::String(text) = value { Some(text) } else { None }
    }
    let parts = match arguments {
        [Value::List(items), rest @ ..] if rest.len() <= 1 => {
            let texts = items.iter().map(text).collect::<Option<Vec<_>>>();
            texts.zip(rest.first().map_or(Some(""), text))
        }
        _ => None,
    };
    let (texts, separator) = parts.ok_or_else(|| misapplied("join", arguments))?;
    spend(texts.len().saturating_mul(separator.len()))?;
    built(texts.join(separator).into())
}

fn built(value: Value) -> ResolveResult {
    fn size(value: &Value) -> usize {
        VALUE_BYTES
            + match value {
                Value::String(text) => text.len(),
                Value::Bytes(bytes) => bytes.len(),
                Value::List(items) => items.iter().map(size).sum(),
                Value::Map(members) => members.map.values().map(size).sum(),
                _ => 0,
            }
    }
    spend(size(&value)).map(|()| value)
}

fn spend(bytes: usize) -> Result<(), ExecutionError> {
    BUILT.set(BUILT.get().saturating_add(bytes));
    let cause = || format!("the expression builds more than {} MiB of values", MAX_BUILT >> 20);
    (BUILT.get() <= MAX_BUILT)
        .then_some(())
        .ok_or_else(|| ExecutionError::function_error("", cause()))
}
