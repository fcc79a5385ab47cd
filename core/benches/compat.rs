//! Measures compatibility checks on real and synthetic schema pairs, beside bare `jsonschema`.
//!
//! Takes the folder that holds the pairs. With `--verbose`, lists every check that falls short.

use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use docschema_core::compat::{self, Direction, Report, Rule, Verdict};
use docschema_core::schema::{Options, Schema};
use jsonschema::canonical::{self, Containment};
use serde_json::Value;

const ROUNDS: usize = 3;
const DIRECTIONS: [(Direction, &str, usize); 2] =
    [(Direction::OldInNew, "old_in_new", 0), (Direction::NewInOld, "new_in_old", 1)];

struct Pair {
    row: Value,
    schemas: [Schema; 2],
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args().nth(1).ok_or("name the folder that holds the pairs")?;
    let real = read(&Path::new(&folder).join("real-pairs.jsonl"))?;
    for formats in [true, false] {
        println!("Real pairs, formats {}", if formats { "asserted" } else { "off" });
        real_verdicts(&real, formats);
    }
    real_time(&real);
    labelled(&read(&Path::new(&folder).join("containment-suite.jsonl"))?);
    Ok(())
}

fn read(path: &Path) -> Result<Vec<Pair>, Box<dyn Error>> {
    let text = std::fs::read_to_string(path).map_err(|it| format!("{}: {it}", path.display()))?;
    let pair = |line| {
        let row: Value = serde_json::from_str(line)?;
        Ok(Pair { schemas: ["old", "new"].map(|side| Schema::new(row[side].clone())), row })
    };
    text.lines().map(pair).collect()
}

impl Pair {
    fn check(&self, formats: bool) -> Option<Report> {
        let [old, new] = &self.schemas;
        let report =
            compat::check(old, new, Options { formats, ..Options::default() }, Rule::default());
        report.inspect_err(|error| self.note("refused", error)).ok()
    }

    /// Asks plain `jsonschema`, not the engine under test.
    fn is_refuted_by(&self, own: usize, document: &Value, formats: bool) -> bool {
        let accepts = |side: usize| {
            let options = jsonschema::options().should_validate_formats(formats);
            let options = options.with_format("uuid", jsonschema::formats::is_valid_uuid);
            let options =
                options.with_format("uri-reference", jsonschema::formats::is_valid_uri_reference);
            options.build(self.schemas[side].value()).ok().map(|it| it.is_valid(document))
        };
        accepts(own) == Some(true) && accepts(1 - own) == Some(false)
    }

    fn note(&self, what: &str, detail: impl std::fmt::Debug) {
        if std::env::args().any(|argument| argument == "--verbose") {
            println!("    {what}: {} {:.400}", self.row["id"], format!("{detail:?}"));
        }
    }
}

fn percent(part: usize, whole: usize) -> String {
    format!("{part} of {whole} ({:.2}%)", 100.0 * part as f64 / whole as f64)
}

fn real_verdicts(pairs: &[Pair], formats: bool) {
    let (mut decided, mut declared, mut contradicted, mut refuted, mut confirmed, mut unnamed) =
        (0, 0, 0, 0, 0, 0);
    for (pair, report) in pairs.iter().filter_map(|pair| Some((pair, pair.check(formats)?))) {
        for (direction, name, own) in DIRECTIONS {
            let answer = report.answer(direction);
            decided += usize::from(answer.verdict != Verdict::Unknown);
            declared += usize::from(answer.declared != Verdict::Unknown);
            if answer.reason.is_some() {
                pair.note("unknown", (name, answer.verdict, &answer.place, &answer.reason));
            }
            // The recorded witnesses ignore formats, so one counts only if it holds as we are set.
            let recorded = pair.row["witnesses"].get(name);
            if answer.verdict == Verdict::Yes
                && recorded.is_some_and(|it| !formats || pair.is_refuted_by(own, it, formats))
            {
                contradicted += 1;
                pair.note("wrong yes", (name, recorded.map(Value::to_string)));
            }
            refuted += usize::from(answer.verdict == Verdict::No);
            match &answer.witness {
                Some(witness) if pair.is_refuted_by(own, witness, formats) => confirmed += 1,
                Some(witness) => pair.note("unconfirmed", (name, witness.to_string())),
                None => {}
            }
        }
        for change in report.changes.iter().filter(|change| change.id == "rules-combine") {
            unnamed += 1;
            pair.note("unnamed", (&change.hurts, &change.path, &change.message));
        }
    }
    println!("  decided                     {}, target 99%", percent(decided, 2 * pairs.len()));
    println!("  decided for declared fields {}", percent(declared, 2 * pairs.len()));
    println!("  yes against a witness       {contradicted}, target 0");
    println!("  no with a confirmed witness {}, target 100%", percent(confirmed, refuted));
    println!("  no without a named change   {unnamed}");
}

fn bare_covers(pair: &Pair) -> usize {
    let options = || canonical::options().should_validate_formats(true);
    let [Ok(old), Ok(new)] = pair.schemas.each_ref().map(|it| options().canonicalize(it.value()))
    else {
        return 0;
    };
    let answers = [new.covers(&old), old.covers(&new)];
    answers.iter().filter(|it| matches!(it, Ok(Containment::Yes | Containment::No))).count()
}

fn real_time(pairs: &[Pair]) {
    let best_of = |run: &mut dyn FnMut()| {
        let timed = (0..ROUNDS).map(|_| {
            let start = Instant::now();
            run();
            start.elapsed()
        });
        timed.min().unwrap_or_default()
    };
    let (mut ours, mut bare, mut bare_decided) = (Vec::new(), Duration::ZERO, 0);
    for pair in pairs {
        let time = best_of(&mut || drop(black_box(pair.check(true))));
        if time > Duration::from_millis(10) {
            pair.note("slow", time);
        }
        ours.push(time);
        let mut decided = 0;
        bare += best_of(&mut || decided = bare_covers(pair));
        bare_decided += decided;
    }
    ours.sort_unstable();
    let total: Duration = ours.iter().sum();
    println!("Real pairs, best of {ROUNDS} runs for each pair");
    println!(
        "  canonicalize and covers     {bare:.0?}, deciding {}",
        percent(bare_decided, 2 * pairs.len())
    );
    println!(
        "  full reports                {total:.2?} (median {:.2?}, slowest {:.0?})",
        ours[ours.len() / 2],
        ours[ours.len() - 1]
    );
    println!(
        "  ratio                       {:.2}, target at most 0.5",
        total.div_duration_f64(bare)
    );
}

fn labelled(pairs: &[Pair]) {
    let (mut labels, mut matched, mut contradicted) = (0, 0, 0);
    for pair in pairs {
        let report = pair.check(false);
        for (direction, name, _) in DIRECTIONS {
            let Some(label) = pair.row[name].as_bool() else { continue };
            labels += 1;
            let Some(answer) = report.as_ref().map(|report| report.answer(direction)) else {
                continue;
            };
            match (answer.verdict, label) {
                (Verdict::Yes, true) | (Verdict::No, false) => matched += 1,
                (Verdict::Unknown, _) => pair.note("unknown", (name, &answer.reason)),
                _ => {
                    contradicted += 1;
                    pair.note(
                        "contradicted",
                        (name, answer.witness.as_ref().map(Value::to_string)),
                    );
                }
            }
        }
    }
    println!("Containment suite, formats off");
    println!("  labels matched              {}, target 99%", percent(matched, labels));
    println!("  labels contradicted         {contradicted}");
}
