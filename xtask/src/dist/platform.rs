//! Names the platform that this machine builds for.

use std::env::consts::{ARCH, OS};

use anyhow::{Context, Result, bail};

pub const OLDEST_MACOS: u32 = 11;

/// Such as `linux-x64`. The npm package's launcher and the GitHub Action spell it the same way.
pub fn name() -> Result<String> {
    match ARCH {
        "x86_64" => Ok(format!("{OS}-x64")),
        "aarch64" => Ok(format!("{OS}-arm64")),
        _ => bail!("there are no packages for {ARCH}; `cargo install` builds the program"),
    }
}

/// The tag by which pip refuses a wheel on a system that cannot run `program`.
pub fn wheel_tag(program: &[u8]) -> Result<String> {
    Ok(match (OS, ARCH) {
        ("linux", _) if cfg!(target_env = "musl") => format!("musllinux_1_2_{ARCH}"),
        ("linux", _) => {
            let minor = newest_glibc(program).context("the program does not link to glibc")?;
            format!("manylinux_2_{minor}_{ARCH}")
        }
        ("macos", "aarch64") => format!("macosx_{OLDEST_MACOS}_0_arm64"),
        ("macos", _) => format!("macosx_{OLDEST_MACOS}_0_{ARCH}"),
        ("windows", "aarch64") => "win_arm64".to_owned(),
        ("windows", _) => "win_amd64".to_owned(),
        _ => bail!("wheels have no tag for {OS}"),
    })
}

/// The minor number of the newest symbol version that the program asks for.
fn newest_glibc(program: &[u8]) -> Option<u32> {
    const PREFIX: &[u8] = b"\0GLIBC_2.";
    let minor = |at: usize| {
        let digits = program[at + PREFIX.len()..].split(|byte| !byte.is_ascii_digit()).next()?;
        str::from_utf8(digits).ok()?.parse().ok()
    };
    memchr::memmem::find_iter(program, PREFIX).filter_map(minor).max()
}

#[test]
fn glibc_versions_are_compared_as_numbers() {
    assert_eq!(newest_glibc(b"\0GLIBC_2.9\0GLIBC_2.34\0GLIBC_2.2.5\0GLIBC_PRIVATE\0"), Some(34));
    assert_eq!(newest_glibc(b"\0GCC_4.2.0\0"), None);
}
