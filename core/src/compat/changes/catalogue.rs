//! The named changes: their stable ids, their sentences and their ways out.

use crate::compat::logic::Kinds;
use crate::compat::{Direction, NEW, OLD};

#[derive(Clone, Copy, PartialEq)]
pub enum Presence {
    Optional,
    Required,
}

#[derive(Clone, Copy)]
pub enum Shift {
    Added,
    Removed,
    Tightened,
    Relaxed,
    Changed,
}

/// Pairs are `[old, new]`. Text in them is ready to show.
pub enum Kind {
    FieldAdded(Presence),
    FieldRemoved(Presence),
    FieldRenamed(String),
    FieldMadeRequired,
    FieldMadeOptional,
    ObjectClosed,
    ObjectOpened,
    KeyPattern([Option<String>; 2]),
    Type {
        old: Kinds,
        new: Kinds,
    },
    ValueForbidden,
    ValueAllowed,
    ValuesAdded(String),
    ValuesRemoved(String),
    ConstChanged([String; 2]),
    /// A phrase says what a value must do.
    Rule {
        stem: &'static str,
        shift: Shift,
        phrases: [Option<String>; 2],
    },
    VariantAdded(String),
    VariantRemoved(String),
    VariantsOverlap,
    Default([Option<String>; 2]),
    Reference([Option<String>; 2]),
    Deprecated,
    DraftChanged,
    Annotations(String),
    /// A break that no other change accounts for, with the validator's complaint.
    Combined(String),
}

impl Kind {
    pub fn id(&self) -> String {
        let id = match self {
            Self::FieldAdded(Presence::Optional) => "field-added",
            Self::FieldAdded(Presence::Required) => "required-field-added",
            Self::FieldRemoved(Presence::Optional) => "field-removed",
            Self::FieldRemoved(Presence::Required) => "required-field-removed",
            Self::FieldRenamed(_) => "field-renamed",
            Self::FieldMadeRequired => "field-made-required",
            Self::FieldMadeOptional => "field-made-optional",
            Self::ObjectClosed => "object-closed",
            Self::ObjectOpened => "object-opened",
            Self::KeyPattern([None, _]) => "key-pattern-added",
            Self::KeyPattern([_, None]) => "key-pattern-removed",
            Self::KeyPattern(_) => "key-pattern-changed",
            Self::Type { old, new } if *old & *new == *new => "type-narrowed",
            Self::Type { old, new } if *old & *new == *old => "type-widened",
            Self::Type { .. } => "type-changed",
            Self::ValueForbidden => "value-forbidden",
            Self::ValueAllowed => "value-allowed",
            Self::ValuesAdded(_) => "enum-values-added",
            Self::ValuesRemoved(_) => "enum-values-removed",
            Self::ConstChanged(_) => "const-changed",
            Self::Rule { stem, shift, .. } => return format!("{stem}-{}", shift.word()),
            Self::VariantAdded(_) => "variant-added",
            Self::VariantRemoved(_) => "variant-removed",
            Self::VariantsOverlap => "variants-overlap",
            Self::Default(_) => "default-changed",
            Self::Reference(_) => "reference-changed",
            Self::Deprecated => "deprecated",
            Self::DraftChanged => "draft-changed",
            Self::Annotations(_) => "annotation-changed",
            Self::Combined(_) => "rules-combine",
        };
        id.to_owned()
    }

    /// `label` is the field as people write it, and empty for the whole document.
    pub fn message(&self, label: &str) -> String {
        let [it, of_it] = match label {
            "" => ["The document", "the document"].map(str::to_owned),
            _ => [format!("`{label}`"), format!("`{label}`")],
        };
        match self {
            Self::FieldAdded(Presence::Optional) => format!("{it} is a new optional field."),
            Self::FieldAdded(Presence::Required) => format!("{it} is a new required field."),
            Self::FieldRemoved(Presence::Optional) => format!("The optional field {it} is gone."),
            Self::FieldRemoved(Presence::Required) => format!("The required field {it} is gone."),
            Self::FieldRenamed(to) => format!("{it} looks renamed to `{to}`."),
            Self::FieldMadeRequired => format!("{it} is now required."),
            Self::FieldMadeOptional => format!("{it} is no longer required."),
            Self::ObjectClosed => format!("{it} may no longer hold undeclared fields."),
            Self::ObjectOpened => format!("{it} may now hold undeclared fields."),
            Self::KeyPattern(patterns) => match patterns {
                [Some(old), Some(new)] => {
                    format!("{it} now has a rule for names matching `{new}`, instead of `{old}`.")
                }
                [Some(old), None] => {
                    format!("{it} no longer has a rule for names matching `{old}`.")
                }
                [None, new] => {
                    format!(
                        "{it} now has a rule for names matching `{}`.",
                        new.as_deref().unwrap_or("")
                    )
                }
            },
            Self::Type { old, new } if old.names() == new.names() => {
                let now = if new.meets(Kinds::POINTED_INTEGER) { "now" } else { "no longer" };
                format!("{it} may {now} be written like 1.0, which is no integer in draft 4.")
            }
            Self::Type { old, new } => {
                format!("{it} was {} and is now {}.", kinds_in_words(*old), kinds_in_words(*new))
            }
            Self::ValueForbidden => format!("{it} is no longer allowed."),
            Self::ValueAllowed => format!("{it} is now allowed."),
            Self::ValuesAdded(values) | Self::VariantAdded(values) => {
                format!("{it} may now be {values}.")
            }
            Self::ValuesRemoved(values) | Self::VariantRemoved(values) => {
                format!("{it} may no longer be {values}.")
            }
            Self::ConstChanged([old, new]) => format!("{it} must now be {new} instead of {old}."),
            Self::Rule { stem, shift, phrases } => match (shift, phrases) {
                (Shift::Added, [_, Some(new)]) => format!("{it} must now {new}."),
                (Shift::Removed, [Some(old), _]) => format!("{it} no longer has to {old}."),
                (_, [Some(old), Some(new)]) => format!("{it} must now {new}; it had to {old}."),
                _ => format!("{} on {of_it} was {}.", rule_in_words(stem), shift.word()),
            },
            Self::VariantsOverlap => {
                format!("{it} can match several variants, and one version's `oneOf` rejects that.")
            }
            Self::Default(values) => replaced(&format!("The default of {of_it}"), values),
            Self::Reference(names) => {
                replaced(&format!("The schema that {of_it} refers to"), names)
            }
            Self::Deprecated => format!("{it} is now deprecated."),
            Self::DraftChanged => "The schema is now written in another draft.".to_owned(),
            Self::Annotations(keywords) => format!("{keywords} changed for {of_it}."),
            Self::Combined(complaint) => {
                format!("Together, the rules for {of_it} now differ: {complaint}")
            }
        }
    }

    /// What to do instead, for a change that makes `direction` fail.
    pub fn way_out(&self, direction: Direction) -> &'static str {
        use Direction::{NewInOld, OldInNew};
        match (self, direction) {
            (Self::FieldAdded(Presence::Required) | Self::FieldMadeRequired, OldInNew) => {
                "Leave it optional, or give it a default, migrate the documents that lack it and"
            }
            (Self::FieldAdded(_), OldInNew) => {
                "Choose a name no document uses, or migrate them and"
            }
            (Self::FieldAdded(_), NewInOld) => {
                "The previous version rejects fields it does not declare: update its readers and"
            }
            (Self::FieldRemoved(_), _) => "Keep it and mark it `deprecated`, or",
            (Self::FieldRenamed(_), _) => {
                "Declare both names for now, or migrate to the new one and"
            }
            (Self::FieldMadeOptional, _) => "Keep it required, or let readers cope without it and",
            (Self::Type { .. }, _) => {
                "Add a new field with the new type, or convert the values and"
            }
            (Self::ValuesRemoved(_) | Self::VariantRemoved(_), OldInNew) => {
                "Keep allowing it, or migrate the documents that use it and"
            }
            (Self::VariantsOverlap, _) => "Tell the variants apart by a constant field, or",
            (_, OldInNew) => "Keep the rule as it was, or migrate the documents it rejects and",
            (_, NewInOld) => {
                "Keep the rule as it was, or update the previous version's readers and"
            }
        }
    }
}

impl Shift {
    fn word(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Tightened => "tightened",
            Self::Relaxed => "relaxed",
            Self::Changed => "changed",
        }
    }
}

fn rule_in_words(stem: &str) -> &'static str {
    match stem {
        "alternatives" => "A set of alternatives",
        "condition" => "An `if` rule",
        "contains" => "A `contains` rule",
        "not" => "A `not` rule",
        "property-names" => "A rule for field names",
        _ => "A rule",
    }
}

fn replaced(subject: &str, values: &[Option<String>; 2]) -> String {
    let [old, new] = [OLD, NEW].map(|side| values[side].as_deref().unwrap_or("not set"));
    format!("{subject} was {old} and is now {new}.")
}

pub fn kinds_in_words(kinds: Kinds) -> String {
    let with_article = |name| match name {
        "null" => "null".to_owned(),
        "object" | "array" | "integer" => format!("an {name}"),
        _ => format!("a {name}"),
    };
    match kinds {
        Kinds::ANY => "of any type".to_owned(),
        Kinds::NONE => "of no possible type".to_owned(),
        _ => kinds.names().into_iter().map(with_article).collect::<Vec<_>>().join(" or "),
    }
}
