//! Puts a fault into words, with the titles and messages of its schema.

use alloc::string::String;
use alloc::vec::Vec;

use docschema_json::{Kind, Node, Text};

use super::{Case, Cause, Expected, Fault};
use crate::layout::{Keyword, Type};
use crate::text::{append, decimal_digits, joined, split_once, word};
use crate::{Plan, Segment};

const MAX_LISTED: usize = 10;
const MAX_NAME_CHARACTERS: usize = 80;

pub(super) struct Wording<'a> {
    pub plan: &'a Plan,
    pub fault: &'a Fault<'a>,
    catalogues: &'a [Node<'a>],
}

impl Fault<'_> {
    /// `catalogues` are objects of templates by key, and the last has the first say.
    ///
    /// A key is a keyword (`format`), one of its cases (`format.email`), or either for one field
    /// (`ship.zip:pattern`, `items.*.qty:*`). A template is text with `{placeholders}`, or an object
    /// of such texts by plural form: `zero`, `one` and `other`.
    pub fn message(&self, catalogues: &[Node<'_>]) -> String {
        Wording { plan: self.explanation.evaluator.plan, fault: self, catalogues }.message()
    }
}

impl<'a> Wording<'a> {
    fn message(&self) -> String {
        let (Fault { path, cause, explanation, .. }, keyword) = (self.fault, self.fault.keyword());
        let (expected, limit) = (self.expected(), self.limit());
        let case = joined(&[keyword, ".", self.case(&expected)]);
        let keys = [&*case, keyword, "*"];
        let label = self.label(path, explanation.step(cause.step).name != 0);
        let values =
            [("label", &*label), ("limit", &limit), ("expected", &self.listing(&expected))];
        let template =
            self.for_field(&keys).or_else(|| self.in_schema(&keys)).or_else(|| self.find(&keys));
        fill(template, &limit, &values)
    }

    fn expected(&self) -> Vec<Expected> {
        let all = self.fault.explanation.expected(&self.fault.cause);
        let is_null = |expected: &Expected| match *expected {
            Expected::Value(value, 0) => self.plan.constant(value).kind() == Kind::Null,
            other => other == Expected::Type(Type::Null),
        };
        let hides_null = self.fault.in_form && !all.iter().all(is_null);
        let mut shown = Vec::new();
        for expected in all {
            let is_covered = *expected == Expected::Type(Type::Integer)
                && all.contains(&Expected::Type(Type::Number));
            if !(is_covered || hides_null && is_null(expected)) {
                shown.push(*expected);
            }
        }
        shown
    }

    fn limit(&self) -> String {
        use Keyword::*;
        let Cause { keyword, limit, .. } = self.fault.cause;
        #[cfg(feature = "bson")]
        if keyword == BsonType {
            return joined(&[self.plan.text(self.plan.word(limit))]);
        }
        if (MinLength..=MaxProperties).contains(&keyword) || keyword >= AdditionalItems {
            return decimal_digits(limit);
        }
        let is_constant = limit != 0 && (Minimum..=Format).contains(&keyword);
        joined(&[if is_constant { self.plan.text(limit) } else { "" }])
    }

    fn case(&self, expected: &[Expected]) -> &str {
        let Cause { keyword, case, limit, .. } = self.fault.cause;
        match (expected, keyword) {
            ([Expected::Value(it, 0)], _) if self.plan.constant(*it).kind() == Kind::True => "true",
            (_, Keyword::Format) => self.plan.text(limit),
            (_, Keyword::Pattern) if case == Case::Usual && self.fault.in_form => "form",
            _ => word(" finite several complex field together either", case as usize),
        }
    }

    /// The template for the first of `keys` in the last catalogue that has any of them.
    fn find(&self, keys: &[&str]) -> Option<Node<'a>> {
        self.catalogues.iter().rev().find_map(|catalogue| first_member(*catalogue, "", keys))
    }

    /// Fills in the template `key`. Empty if there is none.
    pub fn phrase(&self, key: &str, values: &[(&str, &str)]) -> String {
        fill(self.find(&[key]), "", values)
    }

    /// The caller's message for this very field. `*` stands for any index.
    fn for_field(&self, keys: &[&str]) -> Option<Node<'a>> {
        let (mut exact, mut general) = (String::new(), String::new());
        for (depth, segment) in self.fault.path.iter().enumerate() {
            let dot = if depth == 0 { "" } else { "." };
            let (own, any) = match *segment {
                Segment::Field(name) => (name, name),
                Segment::Index(index) => (&*decimal_digits(index), "*"),
            };
            append(&mut exact, &[dot, own]);
            append(&mut general, &[dot, any]);
        }
        append(&mut exact, &[":"]);
        append(&mut general, &[":"]);
        let mut catalogues = self.catalogues.iter().rev();
        catalogues.find_map(|it| {
            first_member(*it, &exact, keys).or_else(|| first_member(*it, &general, keys))
        })
    }

    /// The subschema that failed has the first say, then the others that describe the field.
    fn in_schema(&self, keys: &[&str]) -> Option<Node<'a>> {
        let Fault { path, cause, explanation, .. } = self.fault;
        let locale = self.phrase("locale", &[]);
        // One text for everything, or templates by key; either may be given by language.
        let template = |id, keys: &[&str]| {
            let own = self.plan.constant(self.plan.operand(id, Keyword::Messages));
            let pick = |it: Node<'a>| {
                if it.kind() == Kind::String { Some(it) } else { first_member(it, "", keys) }
            };
            own.member(&locale).and_then(pick).or_else(|| pick(own))
        };
        let step = explanation.step(cause.step);
        template(step.id, keys)
            .or_else(|| self.scope(path).into_iter().find_map(|id| template(id, keys)))
            .or_else(|| {
                // Such a keyword sits on the object, though its issue is on a field.
                let object = explanation.step(step.parent).id;
                let own = self.plan.constant(self.plan.operand(object, Keyword::Messages));
                let is_on_object =
                    step.id == 0 && !matches!(cause.keyword, Keyword::Not | Keyword::Type);
                template(object, keys.get(..2)?)
                    .filter(|_| is_on_object && own.kind() == Kind::Object)
            })
    }

    /// "a, b or c".
    fn listing(&self, expected: &[Expected]) -> String {
        let (comma, mut listing) = (self.phrase("word.comma", &[]), String::new());
        let is_choice = expected.len() <= MAX_LISTED && self.fault.cause.case != Case::Together;
        for (index, each) in expected.iter().enumerate() {
            if index == MAX_LISTED {
                append(&mut listing, &[&comma, "…"]);
                break;
            }
            let word = self.word_for(*each);
            if index > 0 && index + 1 == expected.len() && is_choice {
                return self.phrase("word.or", &[("others", &listing), ("last", &word)]);
            }
            append(&mut listing, &[if index == 0 { "" } else { &comma }, &word]);
        }
        listing
    }

    fn word_for(&self, expected: Expected) -> String {
        match expected {
            Expected::Type(wanted) => self.phrase(&joined(&["word.", wanted.name()]), &[]),
            Expected::Value(value, title) => {
                let value = self.plan.constant(if title == 0 { value } else { title });
                if let Some(text) = value.as_str() {
                    return self.phrase("word.quoted", &[("text", &shortened(text))]);
                }
                let mut text = Text::default();
                text.value(value);
                shortened(str::from_utf8(&text.0).unwrap_or_default())
            }
            Expected::Field(name) => {
                let mut path = self.fault.path.clone();
                if let Some(last) = path.last_mut() {
                    *last = Segment::Field(self.plan.text(name));
                }
                self.label(&path, true)
            }
        }
    }
}

/// The member that is named `prefix` followed by the earliest of `keys`.
fn first_member<'a>(object: Node<'a>, prefix: &str, keys: &[&str]) -> Option<Node<'a>> {
    keys.iter().find_map(|key| object.member(&joined(&[prefix, key])))
}

/// Replaces placeholders in one pass, so that braces within `values` stay text.
fn fill(template: Option<Node<'_>>, count: &str, values: &[(&str, &str)]) -> String {
    let plural = match count.as_bytes() {
        b"0" => "zero",
        b"1" => "one",
        _ => "other",
    };
    let mut rest =
        template.map_or("", |it| first_member(it, "", &[plural, "other"]).unwrap_or(it).text());
    let mut filled = String::new();
    while let Some((before, inside)) = split_once(rest, b'{') {
        let known = split_once(inside, b'}').and_then(|(name, after)| {
            values.iter().find(|(own, _)| *own == name).map(|(_, value)| (*value, after))
        });
        let value;
        (value, rest) = known.unwrap_or(("{", inside));
        append(&mut filled, &[before, value]);
    }
    append(&mut filled, &[rest]);
    filled
}

pub(super) fn shortened(text: &str) -> String {
    let mut starts = (0..text.len()).filter(|at| text.is_char_boundary(*at));
    match starts.nth(MAX_NAME_CHARACTERS).and_then(|end| text.get(..end)) {
        Some(start) => joined(&[start, "…"]),
        None => joined(&[text]),
    }
}
