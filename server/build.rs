//! Makes a release build follow the built editor. A debug build reads it from disk as it runs.

const EDITOR: &str = "../target/web";

fn main() {
    // Cargo reruns a script on every build while a path it watches is missing.
    let exists = std::fs::create_dir_all(EDITOR).is_ok();
    let release = std::env::var("PROFILE").is_ok_and(|profile| profile == "release");
    println!("cargo::rerun-if-changed={}", if exists && release { EDITOR } else { "build.rs" });
}
