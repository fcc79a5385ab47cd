//! What a schema expects of one input, and what the text in it then means.

use alloc::vec::Vec;

use docschema_json::{Kind, Node, Text};

use super::{Options, typed};
use crate::layout::{CodedFormat, Header, Id, Keyword, REQUIRED, Type};
use crate::scope::Reach;
use crate::{Plan, Segment};

pub struct Field<'a> {
    plan: &'a Plan,
    /// The subschemas that may apply, less the branches that the form's own choices rule out.
    possible: Vec<Id>,
    /// Those of them that surely do.
    certain: Vec<Id>,
    /// The types that some of them ask for, by name or by describing their contents.
    types: u32,
}

impl<'a> Field<'a> {
    pub fn new(plan: &'a Plan, seeds: &[Id], input: Option<Node<'_>>) -> Self {
        let possible = plan.scope(seeds, Reach::Possible, input);
        let types =
            possible.iter().fold(0, |types, id| types | plan.header(*id).0 >> Header::TAKES);
        Self { plan, possible, certain: plan.scope(seeds, Reach::Certain, input), types }
    }

    pub fn child(&self, segment: Segment<'_>, input: Option<Node<'_>>) -> Self {
        Self::new(self.plan, &self.plan.step(&self.possible, segment), input)
    }

    pub fn requires(&self, name: &str) -> bool {
        self.plan.names(&self.certain, name, REQUIRED)
    }

    /// The constants of the required names, each once.
    pub fn required(&self) -> Vec<u32> {
        let mut names = Vec::new();
        for (index, id) in self.certain.iter().enumerate() {
            for name in self.plan.properties_of(*id).required {
                if !self.plan.names(&self.certain[..index], self.plan.text(*name), REQUIRED) {
                    names.push(*name);
                }
            }
        }
        names
    }

    pub fn takes(&self, wanted: Type) -> bool {
        self.types & 1 << wanted as u32 != 0
    }

    /// Whether it takes `wanted`, and no other type that an input can give.
    pub fn takes_only(&self, wanted: Type) -> bool {
        let inputs = [Type::String, Type::Number, Type::Integer, Type::Boolean, Type::Array];
        inputs.into_iter().all(|it| self.takes(it) == (it as u32 == wanted as u32))
    }

    fn any(&self, test: &dyn Fn(Id) -> bool) -> bool {
        self.possible.iter().any(|id| test(*id))
    }

    /// Whether the schema is silent about the type.
    pub fn takes_anything(&self) -> bool {
        let header = |id| self.plan.header(id);
        !self.any(&|id| {
            self.plan.listed(id).is_some()
                || header(id).limits_type() && !header(id).has(Header::FALSE)
        })
    }

    pub fn lists(&self, text: &str) -> bool {
        self.choice(&|choice| choice.as_str() == Some(text)).is_some()
    }

    /// What stands for a blank or unsent row, where the next row must not take its place.
    pub fn placeholder(&self, index: u32) -> Option<&'static str> {
        let leading = |id| self.plan.word(self.plan.word(self.plan.operand(id, Keyword::Items)));
        self.blank_item(index).or(self.any(&|id| index < leading(id)).then_some("null"))
    }

    /// The placeholder that the schema accepts: an unchecked box, or no answer among a fixed number.
    pub fn blank_item(&self, index: u32) -> Option<&'static str> {
        let item = self.child(Segment::Index(index), None);
        if item.takes_only(Type::Boolean) {
            return Some("false");
        }
        (item.takes(Type::Null) && index < self.fixed_length()).then_some("null")
    }

    /// How many items the list must have, or 0 if that may vary.
    pub fn fixed_length(&self) -> u32 {
        let fixed = |id: &Id| {
            let least = self.plan.operand(*id, Keyword::MinItems);
            (least != 0 && least == self.plan.operand(*id, Keyword::MaxItems)).then_some(least)
        };
        self.possible.iter().find_map(fixed).unwrap_or(0)
    }

    pub fn needs_items(&self) -> bool {
        self.any(&|id| self.plan.operand(id, Keyword::MinItems) != 0)
    }

    fn has_format(&self, format: CodedFormat) -> bool {
        self.any(&|id| match self.plan.operand(id, Keyword::Format) {
            0 => false,
            at => self.plan.record::<2>(at)[1] == format as u32,
        })
    }

    /// Writes what `text` means. It stays text wherever the schema takes that, and where it spells
    /// nothing else.
    pub fn write(&self, text: &str, options: Options, output: &mut Text) {
        for (format, has_date) in [(CodedFormat::DateTime, true), (CodedFormat::Time, false)] {
            if let Some(zone_offset) = options.zone_offset.filter(|_| self.has_format(format))
                && let Some(zoned) = typed::zoned(text, has_date, zone_offset)
            {
                return output.string(&zoned);
            }
        }
        if !self.takes(Type::String) && !self.lists(text) {
            let takes_number = self.takes(Type::Number) || self.takes(Type::Integer);
            if let Some(number) = typed::number(text).filter(|_| takes_number) {
                return output.raw(number);
            }
            if let Some(checked) = typed::checkbox(text).filter(|_| self.takes(Type::Boolean)) {
                return output.raw(if checked { "true" } else { "false" });
            }
            if let Some(choice) = self.choice(&|choice| typed::means(text, choice)) {
                return output.value(choice);
            }
        }
        output.string(text);
    }

    /// A hidden input followed by a checkbox of the same name: the last one counts.
    pub fn read_checkbox(&self, repeats: Node<'_>) -> Option<bool> {
        let all_text = repeats.children().all(|repeat| repeat.kind() == Kind::String);
        let is_box = all_text && self.takes(Type::Boolean) && !self.takes(Type::Array);
        typed::checkbox(repeats.children().last().filter(|_| is_box)?.text())
    }

    fn choice(&self, test: &dyn Fn(Node<'_>) -> bool) -> Option<Node<'a>> {
        self.possible.iter().find_map(|id| {
            self.plan.listed(*id)?.map(|it| self.plan.constant(it)).find(|choice| test(*choice))
        })
    }
}
