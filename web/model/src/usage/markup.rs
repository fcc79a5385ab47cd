//! Writes inputs as markup that is both HTML and JSX.

use indexmap::IndexMap;

use super::inputs::{Input, Widget};

/// The lines of all the inputs.
pub fn fields(inputs: &IndexMap<String, Input>) -> Vec<String> {
    inputs.iter().flat_map(|(name, input)| field(&escaped(name), input)).collect()
}

fn field(name: &str, Input { label, widget }: &Input) -> Vec<String> {
    let label = escaped(label);
    match widget {
        Widget::Hidden(value) => {
            vec![format!(r#"<input type="hidden" name="{name}" value="{}" />"#, escaped(value))]
        }
        Widget::Line("text") => vec![format!(r#"<label>{label} <input name="{name}" /></label>"#)],
        Widget::Line(kind) => {
            vec![format!(r#"<label>{label} <input name="{name}" type="{kind}" /></label>"#)]
        }
        Widget::Menu { choices, is_multiple } => {
            let multiple = if *is_multiple { " multiple" } else { "" };
            let blank = (!is_multiple).then_some("");
            let options = blank.into_iter().chain(choices.iter().map(String::as_str)).map(option);
            let start =
                [format!("<label>{label}"), format!(r#"  <select name="{name}"{multiple}>"#)];
            let end = ["  </select>".to_owned(), "</label>".to_owned()];
            start.into_iter().chain(options).chain(end).collect()
        }
    }
}

/// A browser would tidy the spaces of an option that has no `value`.
fn option(choice: &str) -> String {
    let text = escaped(choice);
    match choice.contains(char::is_whitespace) {
        true => format!(r#"    <option value="{text}">{text}</option>"#),
        false => format!("    <option>{text}</option>"),
    }
}

fn escaped(text: &str) -> String {
    let spelt = |it: char| match it.is_ascii_control() || r#"&<>"{}"#.contains(it) {
        true => format!("&#{};", u32::from(it)),
        false => it.to_string(),
    };
    text.chars().map(spelt).collect()
}
