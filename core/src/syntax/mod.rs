//! The other ways in which people write JSON's values: with comments, and as YAML.

pub mod comments;
#[cfg(feature = "yaml")]
pub mod yaml;

/// Whether a file's name ends in one of `extensions`, in any letter case.
pub fn has_extension(name: &str, extensions: &[&str]) -> bool {
    let found = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension))
}

pub const YAML_EXTENSIONS: [&str; 2] = ["yaml", "yml"];
