//! The latest audit of each bucket, in Prometheus's text format.

use super::{AuditHistory, Summary};

pub const MEDIA_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

/// Its labels apart from `bucket`, and its value.
type Sample = (Vec<(&'static str, String)>, i128);
type Gauge = (&'static str, &'static str, fn(&AuditHistory, &Summary) -> Vec<Sample>);

const GAUGES: [Gauge; 5] = [
    ("audit_timestamp_seconds", "When the latest audit ended.", |_, latest| {
        vec![(Vec::new(), latest.time.into())]
    }),
    ("documents", "Documents by the state that the latest audit found them in.", |_, latest| {
        let states = [
            ("valid", latest.valid),
            ("invalid", latest.invalid),
            ("untagged", latest.untagged),
            ("unknown", latest.unknown),
        ];
        states.map(|(state, count)| (vec![("state", state.to_owned())], count.into())).into()
    }),
    (
        "broken_references",
        "References that are dangling, to the wrong kind or repeated.",
        |_, latest| vec![(Vec::new(), latest.broken_references.into())],
    ),
    ("version_documents", "Documents by the version that they are held to.", |history, _| {
        let labels = |schema: &str, version| vec![("schema", schema.into()), ("version", version)];
        let versions = history.versions.iter();
        versions
            .map(|it| {
                (
                    labels(&it.schema, it.version.to_string()),
                    i128::from(it.valid) + i128::from(it.invalid),
                )
            })
            .collect()
    }),
    ("findings", "Documents or references by the cause of their problem.", |history, _| {
        let findings = history.findings.iter().map(|it| {
            let labels =
                [("problem", it.cause.problem.name())].into_iter().chain(it.cause.labels());
            (labels.map(|(name, value)| (name, value.to_owned())).collect(), it.count.into())
        });
        findings.collect()
    }),
];

/// A bucket that has no audit has no samples.
pub fn prometheus(buckets: &[(String, AuditHistory)]) -> String {
    let mut text = String::new();
    for (name, help, samples) in GAUGES {
        text += &format!("# HELP docschema_{name} {help}\n# TYPE docschema_{name} gauge\n");
        for (bucket, history) in buckets {
            for (labels, value) in
                history.audits.last().into_iter().flat_map(|it| samples(history, it))
            {
                let labels = labels.iter().map(|(name, text)| format!(",{}", label(name, text)));
                let (bucket, labels) = (label("bucket", bucket), labels.collect::<String>());
                text += &format!("docschema_{name}{{{bucket}{labels}}} {value}\n");
            }
        }
    }
    text
}

fn label(name: &str, text: &str) -> String {
    format!("{name}=\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}
