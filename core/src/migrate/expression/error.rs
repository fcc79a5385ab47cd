//! Why an expression cannot be used, or gives no value.

use cel::ExecutionError;

use super::MAX_SOURCE_BYTES;

#[derive(Debug, Clone, thiserror::Error)]
pub(in crate::migrate) enum ExpressionError {
    #[error("an expression has at most {MAX_SOURCE_BYTES} bytes")]
    TooLong,
    /// With the column and the cause, where the parser gives them.
    #[error("the expression cannot be read{0}")]
    Syntax(String),
    #[error("there is no function {0:?}")]
    UnknownFunction(String),
    #[error("{function:?} cannot be called with {count} argument{}", if *count == 1 { "" } else { "s" })]
    Arguments { function: String, count: usize },
    /// `null` is a field that it reads and that is null.
    #[error("{}{}", explain(.error), advice(.null.as_deref()))]
    Failed { error: Box<ExecutionError>, null: Option<String> },
    #[error("a condition is true or false, not a {0}")]
    NoBoolean(String),
    #[error("the result is a {0}, which JSON does not have")]
    ResultType(String),
    #[error("the result is {0}")]
    NotFinite(f64),
    #[error("the result is a map whose keys are not strings")]
    ResultKeys,
    /// Our functions could not be declared to the language.
    #[error("{0}")]
    Environment(String),
}

impl ExpressionError {
    pub(super) fn environment(error: impl ToString) -> Self {
        Self::Environment(error.to_string())
    }
}

fn explain(error: &ExecutionError) -> String {
    match error {
        ExecutionError::NoSuchKey(name) | ExecutionError::UndeclaredReference(name) => {
            format!("there is no field {name:?}; to allow for that, test has(self.{name})")
        }
        ExecutionError::FunctionError { message, .. } => message.clone(),
        ExecutionError::UnsupportedBinaryOperator(operator, left, right) => {
            format!("`{operator}` does not apply to {} and {}", left.type_of(), right.type_of())
        }
        other => other.to_string(),
    }
}

fn advice(null: Option<&str>) -> String {
    null.map_or_else(String::new, |field| {
        format!("; {field} is null: to leave the step out then, give it a `when`")
    })
}
