//! Failures, under titles that mean something to a person.

use docschema_api::Problem;

use super::parse;

pub fn problem(title: &str, detail: &str) -> Box<Problem> {
    Box::new(Problem { title: title.into(), detail: detail.into(), ..Problem::default() })
}

pub fn no_connection() -> Box<Problem> {
    let advice = "The server cannot be reached. Check that it is running, then try again.";
    problem("No connection", advice)
}

/// What the server said with a status other than success.
pub fn told(status: u16, body: &str) -> Box<Problem> {
    match parse::<Problem>(body) {
        Ok(told) if !told.detail.is_empty() => {
            Problem { title: title(&told).into(), ..told }.into()
        }
        _ => problem("Unexpected answer", &format!("The server answered {status}.")),
    }
}

/// The server's own title is only the name of the status.
fn title(problem: &Problem) -> &'static str {
    match problem.status {
        _ if !problem.issues.is_empty() => "The document is not valid",
        _ if problem.report.is_some() => "Breaking change",
        401 => "Not signed in",
        403 => "Not allowed",
        404 => "Nothing here",
        409 => "Something stands in the way",
        413 => "Too large",
        429 => "The server is busy",
        503 => "The bucket is unavailable",
        507 => "The disk is full",
        500.. => "The server ran into a fault",
        _ => "That cannot be done",
    }
}
