//! Numbers and messages as people read them.

/// Such as `1 document` or `12,000 documents`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", digits(number), if number == 1 { "" } else { "s" })
}

pub fn digits(number: u64) -> String {
    js_sys::Number::from(number as f64).to_locale_string("en").into()
}

/// The engine words its messages in lower case, to follow a colon.
pub fn sentence(message: &str) -> String {
    // A first word such as `maxLength` or `hr-person` is a name, and keeps its case.
    if message.chars().take_while(|letter| *letter != ' ').any(|letter| !letter.is_lowercase()) {
        return message.to_owned();
    }
    let mut letters = message.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Never rounds to all or nothing.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        points if points > 0.0 && points < 1.0 => "<1%".into(),
        points if points > 99.0 && points < 100.0 => ">99%".into(),
        points => format!("{points:.0}%"),
    }
}

pub fn bytes(number: u64) -> String {
    let units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "KB")];
    match units.into_iter().find(|(size, _)| number as f64 >= *size) {
        Some((size, unit)) => format!("{:.1} {unit}", number as f64 / size),
        None => count(number, "byte"),
    }
}
