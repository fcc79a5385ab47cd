//! `docschema advise`

use anyhow::Result;
use docschema_core::relations::Advice;
use docschema_store::IfMissing;

use crate::join::pattern_name;
use crate::output::{Output, Status};
use crate::progress::with_progress;
use crate::target::Target;

pub async fn run(target: Target, output: Output) -> Result<Status> {
    let bucket = target.open(IfMissing::Fail).await?;
    let advice = with_progress(async |progress| bucket.advise(progress).await).await?;
    output.print(&advice, || match advice.is_empty() {
        true => vec!["No document holds a reference or an embedded list.".to_owned()],
        false => advice.iter().flat_map(lines).collect(),
    })?;
    Ok(Status::Fine)
}

fn lines(Advice { relation, current, suggested, reason, figures }: &Advice) -> Vec<String> {
    let verdict = match current == suggested {
        true => format!("keep as {}", pattern_name(*current)),
        false => format!("now {}; consider {}", pattern_name(*current), pattern_name(*suggested)),
    };
    let figures = figures.iter().map(|(what, it)| {
        format!("  {what}: mean {:.1}, most {}, over {}", it.mean(), it.max, it.count)
    });
    [format!("{relation}: {verdict}"), format!("  because {reason}")]
        .into_iter()
        .chain(figures)
        .collect()
}
