//! What the embedded store does beyond the contract.

use docschema_store::IfMissing;

use crate::support::Folder;

#[test]
fn processes_can_create_and_fill_one_file_at_once() {
    let folder = Folder::new();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!(folder.pipe(&"{}\n".repeat(50), "import -").error, ""));
        }
    });
    assert_eq!(folder.run("export").out.lines().count(), 400);
}

#[tokio::test]
async fn files_that_are_not_ours_to_read_are_refused_and_untouched() {
    let folder = Folder::new();
    folder.pipe("{}", "import -");
    let path = folder.0.path().join("docschema.db");
    let ours = std::fs::read(&path).unwrap();
    // SQLite's header has the user version at bytes 60 to 63, and the application id at 68 to 71.
    for (offset, expected) in
        [(63, "has format 3"), (71, "not a docschema store"), (0, "not a database")]
    {
        let mut changed = ours.clone();
        changed[offset] = 3;
        std::fs::write(&path, &changed).unwrap();
        let error = docschema_store::open(path.to_str().unwrap(), IfMissing::Create).await.err();
        assert!(error.as_ref().unwrap().to_string().contains(expected), "{error:?}");
        assert_eq!(std::fs::read(&path).unwrap(), changed);
    }
}

#[tokio::test]
async fn history_grows_with_what_changed_and_reads_as_it_was_written() {
    let folder = Folder::new();
    let state = |number: usize| {
        let version = |schema| if schema == number { 1 } else { 0 };
        let member =
            |it| format!(r#""s{it}": {{"v": {}, "text": "{}"}}"#, version(it), "t".repeat(1000));
        format!(" {{{}}}\n", Vec::from_iter((0..100).map(member)).join(",\n"))
    };
    let key = |number| format!("docSchemas{number:04}");
    let it = super::Subject::new(&folder).await;
    for number in 1..=100 {
        it.put(&key(number), state(number)).await;
    }
    drop(it);
    assert!(std::fs::metadata(folder.location()).unwrap().len() < 1 << 20);
    let it = super::Subject::new(&folder).await;
    for number in 1..=100 {
        assert!(it.text(&key(number)).await == Some(state(number)));
    }
}
