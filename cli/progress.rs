//! Runs long operations with a progress bar, and stops them on a signal.

use std::time::Duration;

use docschema_bucket::Progress;
use indicatif::{ProgressBar, ProgressStyle};

use crate::output::Status;

/// How long work under way gets to end once the program is told to stop.
pub const GRACE: Duration = Duration::from_secs(10);

/// Shows a bar on a terminal while `work` takes long. A signal cancels it at its next step, and a
/// second one ends the program.
pub async fn with_progress<T>(work: impl AsyncFnOnce(&Progress) -> T) -> T {
    let (progress, bar) = (Progress::default(), ProgressBar::no_length());
    // Tasks of their own, as `work` may block on a full pipe.
    let drawing = tokio::spawn(draw(progress.clone(), bar.clone()));
    tokio::spawn(stop(progress.clone()));
    let outcome = work(&progress).await;
    drawing.abort();
    bar.finish_and_clear();
    outcome
}

async fn draw(progress: Progress, bar: ProgressBar) {
    loop {
        tokio::time::sleep(Duration::from_millis(250)).await;
        let template = match progress.total() {
            Some(_) => "{wide_bar} {human_pos} of {human_len} documents, {eta} left",
            None => "{spinner} {human_pos} documents",
        };
        ProgressStyle::with_template(template).into_iter().for_each(|style| bar.set_style(style));
        progress.total().into_iter().for_each(|total| bar.set_length(total));
        bar.set_position(progress.done());
    }
}

/// Outlives the work, since a signal that has once been listened for no longer ends the program.
async fn stop(progress: Progress) {
    stop_signal().await;
    progress.cancel();
    let _ = tokio::time::timeout(GRACE, stop_signal()).await;
    eprintln!("error: interrupted; anything already written stays written");
    std::process::exit(Status::Failed as i32);
}

/// Listens from the call on, and not only once the future is polled.
#[cfg(unix)]
pub fn stop_signal() -> impl Future<Output = ()> {
    use tokio::signal::unix::{SignalKind, signal};
    let signals = [SignalKind::terminate(), SignalKind::interrupt()].map(signal);
    async {
        match signals {
            [Ok(mut terminate), Ok(mut interrupt)] => {
                tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
            }
            _ => std::future::pending().await,
        }
    }
}

#[cfg(windows)]
pub fn stop_signal() -> impl Future<Output = ()> {
    let signal = tokio::signal::windows::ctrl_c();
    async {
        match signal {
            Ok(mut interrupt) => interrupt.recv().await.unwrap_or_default(),
            Err(_) => std::future::pending().await,
        }
    }
}
