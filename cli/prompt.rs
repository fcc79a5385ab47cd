//! Asks the user before a command goes ahead.

use anyhow::Result;

use crate::progress::stop_signal;

/// The end of the input and a signal both mean no.
pub async fn confirm(question: &str) -> Result<bool> {
    let stop = stop_signal();
    eprint!("{question} [y/N] ");
    let answer = tokio::task::spawn_blocking(|| std::io::stdin().lines().next().transpose());
    let answer = tokio::select! {
        answer = answer => answer??,
        () = stop => None,
    };
    if answer.is_none() {
        eprintln!();
    }
    Ok(answer.is_some_and(|it| ["y", "yes"].contains(&it.trim().to_lowercase().as_str())))
}
