//! Projects: schema files in a repository, and the commands that hold them to a store.

mod against;
mod applying;
mod files;
mod pulling;

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Folder, Ran, object};

const ORDER: &str = "schemas/default/order.json";

fn order() -> Value {
    object(json!({"total": {"type": "integer"}}))
}

impl Folder {
    /// A project that was made from a store with `order` 1.0.0 and three documents.
    fn shop() -> Self {
        let folder = Self::new();
        folder.stock();
        folder.fine("init");
        folder
    }

    fn stock(&self) {
        self.publish("order", &order());
        self.fine("settings --kind-field type --kind order=order");
        let documents =
            [5, 50, 500].map(|total| json!({"type": "order", "total": total}).to_string());
        assert_eq!(self.pipe(&documents.join("\n"), "import -").status, 0);
    }

    /// As someone does who has no project.
    fn publish(&self, name: &str, schema: &Value) {
        let ran = self.pipe(&schema.to_string(), &format!("publish {name} -"));
        assert_eq!(ran.status, 0, "{}{}", ran.out, ran.error);
    }

    #[track_caller]
    fn ends(&self, status: i32, line: &str, said: &str) -> Ran {
        let ran = self.run(line);
        let all = format!("{}{}{}", ran.out, ran.created, ran.error);
        assert!(ran.status == status && all.contains(said), "{line} gave {}:\n{all}", ran.status);
        ran
    }

    #[track_caller]
    fn fine(&self, line: &str) -> Ran {
        self.ends(0, line, "")
    }

    fn put(&self, name: &str, text: impl ToString) {
        std::fs::create_dir_all(self.0.path().join(name).parent().unwrap()).unwrap();
        self.file(name, text);
    }

    fn has(&self, name: impl AsRef<Path>) -> bool {
        self.0.path().join(name).exists()
    }

    fn value(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    fn edit(&self, name: &str, change: impl FnOnce(&mut Value)) {
        let mut value = self.value(name);
        change(&mut value);
        self.file(name, format!("{value:#}"));
    }

    fn add_field(&self, name: &str, field: &str) {
        self.edit(name, |schema| schema["properties"][field] = json!({"type": "string"}));
    }

    fn title(&self, shown: &str) -> Value {
        self.fine(&format!("show {shown}")).json()["title"].take()
    }

    fn git(&self, line: &str) -> String {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=tester", "-c", "user.email=tester@example.com"]);
        git.args(["-c", "commit.gpgsign=false"]).args(line.split(' ')).current_dir(self.0.path());
        let ran = git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").output().unwrap();
        assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
        String::from_utf8(ran.stdout).unwrap()
    }

    fn commit(&self) {
        self.file(".gitignore", "*.db*");
        ["init -q", "add .", "commit -q -m next"].iter().for_each(|line| drop(self.git(line)));
    }
}

#[test]
fn the_example_goes_the_whole_way() {
    let folder = Path::new(env!("CARGO_BIN_EXE_docschema")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/project/run.sh");
    let ran = Command::new("sh").arg(script).env("PATH", path).output().unwrap();
    let out = String::from_utf8(ran.stdout).unwrap();
    assert!(ran.status.success(), "{out}{}", String::from_utf8_lossy(&ran.stderr));
    let steps =
        ["order 1.0.0", "Published order 1.1.0", "Refused", "Migrated 3", "3 valid", "No changes"];
    steps.iter().fold(&out[..], |rest, step| rest.split_once(step).expect(step).1);
}
