//! How a plan is laid out: the contract between the compiler and the evaluator.
//!
//! A plan is an array of words and a JSON array of constants. A word is a count, the index of a
//! constant, or the place of other words. A *list* is its length followed by its words, and a
//! *record* is a fixed number of words. Word 0 is 0, so place 0 reads as the empty list, and as the
//! subschema that accepts everything. Constant 0 is `null`, and stands for none.
//!
//! A *subschema* is a [`Header`] followed by pairs of a [`Keyword`] and its operand: first the
//! checks, then the annotations.
//!
//! A *table* is a list whose length is a power of two. Each slot holds 0, or one more than an index
//! into what it is the table of. A search starts at the hash and goes on to the next free slot.

use docschema_json::{Kind, Name, hash_text};

/// Raised whenever a plan would be read otherwise than before.
pub const FORMAT: u32 = 1;

/// The place of a subschema.
pub type Id = u32;

/// The record at place 1: the root subschema, how deeply documents may nest, and the
/// [`Keyword::Properties`] record of the top-level fields that the schema does not see.
pub const PREAMBLE: u32 = 1;

/// The first word of a subschema.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Header(pub u32);

impl Header {
    /// With [`Kind::Decimal`] refused, a decimal that is a whole number passes all the same.
    pub const WHOLE_DECIMALS: u32 = 1 << 9;
    /// The schema `false`.
    pub const FALSE: u32 = 1 << 10;
    /// Validation may come back to it at the same value.
    pub const CYCLIC: u32 = 1 << 11;
    /// From this bit on, one for each [`Type`] that a form may convert text to.
    pub const TAKES: u32 = 12;
    /// From this bit on, the number of checks.
    pub const CHECKS: u32 = 19;
    /// From this bit on, the number of annotations.
    pub const ANNOTATIONS: u32 = 25;

    /// The low bits name the kinds of value that are refused.
    pub const fn refusing(kind: Kind) -> u32 {
        1 << kind as u32
    }

    #[inline(always)]
    pub(crate) fn has(self, bits: u32) -> bool {
        self.0 & bits != 0
    }

    #[inline(always)]
    pub(crate) fn checks(self) -> u32 {
        self.0 >> Self::CHECKS & 63
    }

    /// Whether it has a `type`, or is `false`.
    pub(crate) fn limits_type(self) -> bool {
        self.has(Self::WHOLE_DECIMALS - 1)
    }

    pub(crate) fn allows(self, wanted: Type) -> bool {
        use Kind::*;
        let kinds = [Null, True, Integer, Decimal, String, Array, Object];
        !self.has(Self::refusing(kinds[wanted as usize]))
    }
}

/// A type as schemas name it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Null,
    Boolean,
    Integer,
    Number,
    String,
    Array,
    Object,
}

impl Type {
    pub const ALL: [Self; 7] = {
        use Type::*;
        [Null, Boolean, Integer, Number, String, Array, Object]
    };

    pub fn name(self) -> &'static str {
        crate::text::word("null boolean integer number string array object", self as usize)
    }
}

macro_rules! keywords {
    ($($(#[$doc:meta])* $variant:ident $name:literal,)*) => {
        /// What a subschema checks, in the order in which it does, and what a fault is about.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Keyword {
            $($(#[$doc])* $variant,)*
            /// A record: the names of its types as one constant, and the list of their labels.
            /// A plan for a form never has it.
            #[cfg(feature = "bson")]
            BsonType,
        }

        impl Keyword {
            #[inline(always)]
            pub fn of(word: u32) -> Self {
                $(if word == Self::$variant as u32 { return Self::$variant; })*
                #[cfg(feature = "bson")]
                if word == Self::BsonType as u32 {
                    return Self::BsonType;
                }
                Self::Invalid
            }

            pub fn name(self) -> &'static str {
                #[cfg(feature = "bson")]
                if self == Self::BsonType {
                    return "bsonType";
                }
                crate::text::word(concat!($($name, " ",)*), self as usize)
            }
        }
    };
}

keywords! {
    /// As for `Enum`.
    Const "const",
    /// A record: the first of its constants, their count, and for many their table by digest.
    Enum "enum",
    /// A constant, as for the next four.
    Minimum "minimum",
    Maximum "maximum",
    ExclusiveMinimum "exclusiveMinimum",
    ExclusiveMaximum "exclusiveMaximum",
    MultipleOf "multipleOf",
    /// A count, as for the next five.
    MinLength "minLength",
    MaxLength "maxLength",
    MinItems "minItems",
    MaxItems "maxItems",
    MinProperties "minProperties",
    MaxProperties "maxProperties",
    /// A list of pairs of names: a field, and one that it requires.
    DependentRequired "dependentRequired",
    /// A record: the pattern's text and its [program](crate::pattern).
    Pattern "pattern",
    /// A record: the format's name, and its program or a [`CodedFormat`].
    Format "format",
    UniqueItems "uniqueItems",
    /// A record: the list of fields, their table by [`hash_name`], the list of required names, a
    /// list of pairs of a program and a subschema, and the subschema of all other members.
    /// A field is a pair: its name times four plus [`DECLARED`] and [`REQUIRED`], and its subschema.
    Properties "properties",
    /// A subschema.
    PropertyNames "propertyNames",
    /// A record: the list of the leading items' subschemas, the subschema of the rest, and whether
    /// that is spelt `additionalItems`.
    Items "items",
    /// A record: a subschema, the least and the most items that match it, whether the least is
    /// stated, and whether those items count as evaluated.
    Contains "contains",
    /// A list of pairs of a name and a subschema.
    DependentSchemas "dependentSchemas",
    /// A list of subschemas, which includes the targets of references.
    AllOf "allOf",
    /// A record: the list of branches, the list of the names of their tags, and for each branch
    /// the subschema that lists its values of the first tag.
    AnyOf "anyOf",
    /// As for `AnyOf`.
    OneOf "oneOf",
    /// A record: a subschema, and the list of names that it requires if it does nothing else.
    Not "not",
    /// A record of the subschemas `if`, `then` and `else`.
    If "if",
    /// A subschema, as for the next.
    UnevaluatedProperties "unevaluatedProperties",
    UnevaluatedItems "unevaluatedItems",

    /// An annotation: a constant.
    Title "title",
    /// An annotation: the constant of `x-messages`.
    Messages "x-messages",
    /// An annotation of branches and conditions: a list of pairs of a field's name and the
    /// subschema that lists its values.
    Tags "tags",

    // The rest occur only in faults.
    Type "type",
    Required "required",
    AdditionalProperties "additionalProperties",
    FalseSchema "falseSchema",
    Invalid "invalid",
    AdditionalItems "additionalItems",
    MinContains "minContains",
    MaxContains "maxContains",
    Depth "depth",
}

/// A field that `properties` lists.
pub const DECLARED: u32 = 2;
/// A field that `required` lists.
pub const REQUIRED: u32 = 1;

/// The formats that no pattern expresses. Their numbers are places in the preamble.
#[derive(Clone, Copy)]
pub enum CodedFormat {
    Regex,
    Date,
    Time,
    DateTime,
}

/// Tables up to this long use the tokenizer's quick hash, under which long lists of names collide.
const SMALL_TABLE: usize = 256;

#[inline(always)]
pub fn hash_name(name: Name<'_>, slots: usize) -> usize {
    if slots <= SMALL_TABLE {
        usize::from(name.hash >> 6)
    } else {
        hash_text(0, name.text) as usize
    }
}
