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

    pub fn takes_only_lists(&self) -> bool {
        let scalars = [Type::String, Type::Number, Type::Integer, Type::Boolean];
        self.takes(Type::Array) && !scalars.into_iter().any(|it| self.takes(it))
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

    /// Whether an item at this index has a meaning of its own.
    pub fn is_positional(&self, index: u32) -> bool {
        let leading = |id| self.plan.word(self.plan.word(self.plan.operand(id, Keyword::Items)));
        self.any(&|id| index < leading(id))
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
