//! A store's location, as it may be written down or shown.

use std::path::Path;

/// Options whose names hold one of these carry secrets.
const SECRET_OPTIONS: [&str; 4] = ["password", "secret", "token", "authmechanismproperties"];

/// One letter before the colon is a drive of Windows.
pub fn is_url(location: &str) -> bool {
    location.trim().split_once(':').is_some_and(|(scheme, _)| {
        scheme.len() > 1 && scheme.chars().all(|it| it.is_ascii_alphabetic() || it == '+')
    })
}

pub fn is_missing_file(location: &str) -> bool {
    !is_url(location) && !Path::new(location).exists()
}

/// The user's name stays.
pub fn without_secrets(location: &str) -> String {
    let Some((scheme, rest)) = location.split_once("://") else { return location.to_owned() };
    let (credentials, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
    let user = credentials.split(':').next().filter(|user| !user.is_empty());
    let user = user.map(|user| format!("{user}@")).unwrap_or_default();
    let Some((place, query)) = rest.split_once('?') else {
        return format!("{scheme}://{user}{rest}");
    };
    let is_public = |option: &&str| {
        let name = option.split('=').next().unwrap_or_default().to_lowercase();
        !SECRET_OPTIONS.iter().any(|secret| name.contains(secret))
    };
    let options: Vec<_> = query.split('&').filter(is_public).collect();
    let mark = if options.is_empty() { "" } else { "?" };
    format!("{scheme}://{user}{place}{mark}{}", options.join("&"))
}
