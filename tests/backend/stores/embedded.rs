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
        [(63, "has format 2"), (71, "not a docschema store"), (0, "not a database")]
    {
        let mut changed = ours.clone();
        changed[offset] = 2;
        std::fs::write(&path, &changed).unwrap();
        let error = docschema_store::open(path.to_str().unwrap(), IfMissing::Create).await.err();
        assert!(error.as_ref().unwrap().to_string().contains(expected), "{error:?}");
        assert_eq!(std::fs::read(&path).unwrap(), changed);
    }
}
