//! Who may write data cannot write docschema's own documents.

use docschema_store::Scan;
use serde_json::json;

use super::{Subject, succeeds};
use crate::databases::on_every_store;
use crate::support::Folder;

on_every_store!(a_write_token_changes_none_of_them);

async fn a_write_token_changes_none_of_them(folder: Folder) {
    let it = Subject::new(&folder).await;
    folder.file("a.json", "{}");
    succeeds(&folder, "publish a a.json");
    let [writer, publisher] = ["write", "publish"].map(|role| {
        let token =
            succeeds(&folder, &format!("token {role} --tokens tokens.json --grant *={role}"));
        format!("Bearer {}", token.trim())
    });
    let server = folder.serve("--tokens tokens.json --log off");
    let ask = |method: &str, key: &str, token: &str| {
        let key: String = key.bytes().map(|byte| format!("%{byte:02X}")).collect();
        server
            .ask(
                &format!("{method} docs/{key}"),
                &[("authorization", token)],
                json!({"fields": ["x"]}),
            )
            .status
    };
    let (before, set) = (it.keys(Scan::ALL).await, it.text("docSchemas").await);
    let keys = [
        "datatype/z/v1",
        "docSchemas",
        "docSchemas0001",
        "doc-schemas-0002",
        "docschema:settings",
        "docschema:names",
        "_design/docschema-enforce",
    ];
    for key in keys {
        assert_eq!([ask("PUT", key, &writer), ask("DELETE", key, &writer)], [403, 403], "{key}");
        // On MongoDB this is another way to spell the `_id`. Elsewhere it is an ordinary key.
        let spelt = format!("id({})", json!(key));
        let revision = it.revision(key).await;
        ask("PUT", &spelt, &writer);
        assert_eq!(it.revision(key).await, revision, "{key}");
        ask("DELETE", &spelt, &writer);
    }
    assert_eq!((it.keys(Scan::ALL).await, it.text("docSchemas").await), (before, set));
    assert_eq!([ask("PUT", "data", &writer), ask("PUT", keys[0], &publisher)], [201, 201]);
}
