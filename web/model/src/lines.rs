//! Text as a browser's text area shows it, which is with every line ending in `\n`.

/// `old`, after its text area was changed to show `typed`. Its lines keep their own endings.
pub fn retyped(old: &str, typed: &str) -> String {
    if !old.contains('\r') {
        return typed.to_owned();
    }
    // Each character that the text area shows, with where it starts in `old`.
    let starts = old.char_indices().filter(|(at, it)| *it != '\n' || !old[..*at].ends_with('\r'));
    let shown: Vec<_> = starts.map(|(at, it)| (at, if it == '\r' { '\n' } else { it })).collect();
    let typed: Vec<char> = typed.chars().collect();
    let is_same = |((_, old), new): &(&(usize, char), &char)| old == *new;
    let head = shown.iter().zip(&typed).take_while(is_same).count();
    let tail =
        shown[head..].iter().rev().zip(typed[head..].iter().rev()).take_while(is_same).count();
    let offset = |index: usize| shown.get(index).map_or(old.len(), |(at, _)| *at);
    let ending = if old.contains("\r\n") { "\r\n" } else { "\r" };
    let middle = String::from_iter(&typed[head..typed.len() - tail]).replace('\n', ending);
    format!("{}{middle}{}", &old[..offset(head)], &old[offset(shown.len() - tail)..])
}
