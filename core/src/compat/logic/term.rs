//! The terms formulas are made of, and the store that keeps each once.

use std::ops::{Index, Not};
use std::rc::Rc;

use ahash::{AHashMap, AHashSet};
use bigdecimal::BigDecimal;
use serde_json::Value;

use super::Kinds;
use crate::schema::bson::TypeSet;

/// A term or its negation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lit(u32);

impl Lit {
    pub const TRUE: Self = Self(0);
    pub const FALSE: Self = Self(1);

    pub fn is_positive(self) -> bool {
        self.0 & 1 == 0
    }

    pub fn term(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub(super) fn of_term(term: usize) -> Self {
        Self((term as u32) << 1)
    }

    pub fn negated_if(self, negate: bool) -> Self {
        Self(self.0 ^ u32::from(negate))
    }
}

impl Not for Lit {
    type Output = Self;

    fn not(self) -> Self {
        self.negated_if(true)
    }
}

/// A field name or a listed string. Names order as they were first met.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Bound {
    Min(u64),
    Max(u64),
}

impl Bound {
    pub fn admits(self, count: usize) -> bool {
        match self {
            Self::Min(limit) => count as u64 >= limit,
            Self::Max(limit) => count as u64 <= limit,
        }
    }

    /// The bound that `lit`, a term with this bound or its negation, states.
    pub fn as_stated_by(self, lit: Lit) -> Self {
        match self {
            _ if lit.is_positive() => self,
            Self::Min(limit) => Self::Max(limit.saturating_sub(1)),
            Self::Max(limit) => Self::Min(limit.saturating_add(1)),
        }
    }
}

/// Like a keyword, a fact about one kind of value holds for every other kind.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Op {
    All,
    AtMostOne,
    Kinds(Kinds),
    /// The value is one of these scalars. Both lists are sorted by name, and each of `others` is
    /// named by its [`identity`].
    Values {
        strings: Vec<Name>,
        others: Vec<(Name, Value)>,
    },
    /// A string or number keyword, as draft 2020-12 writes it.
    Test(&'static str, Value),
    /// A value of these kinds has one of these BSON types, or is [plain JSON](super::typed).
    Bson(Kinds, TypeSet),
    Size(Kinds, Bound),
    Required(Name),
    /// If the field is present, the part holds for it.
    Property(Name),
    /// Where the first part holds for a key, the second holds for its value.
    Members,
    Item(usize),
    ItemsFrom(usize),
    /// Bounds the number of items the part holds for.
    Contains(Bound),
    Unique,
}

impl Op {
    /// The kinds of value this can be false for.
    pub fn subject(&self) -> Kinds {
        match self {
            Self::All | Self::AtMostOne | Self::Kinds(_) | Self::Values { .. } => Kinds::ANY,
            Self::Test("pattern" | "format", _) => Kinds::STRING,
            Self::Test(..) => Kinds::NUMBER,
            Self::Size(kinds, _) | Self::Bson(kinds, _) => *kinds,
            Self::Required(_) | Self::Property(_) | Self::Members => Kinds::OBJECT,
            Self::Item(_) | Self::ItemsFrom(_) | Self::Contains(_) | Self::Unique => Kinds::ARRAY,
        }
    }

    pub fn is_connective(&self) -> bool {
        matches!(self, Self::All | Self::AtMostOne)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Term {
    pub op: Op,
    pub parts: Vec<Lit>,
}

pub struct Terms {
    pub(super) terms: Vec<Rc<Term>>,
    pub(super) lits: AHashMap<Rc<Term>, Lit>,
    /// Whether a term was reserved for a recursive schema.
    pub(super) recursive: bool,
    texts: Vec<Rc<str>>,
    names: AHashMap<Rc<str>, Name>,
}

impl Terms {
    pub fn new() -> Self {
        let mut terms = Self {
            terms: Vec::new(),
            lits: AHashMap::with_capacity(256),
            recursive: false,
            texts: Vec::new(),
            names: AHashMap::with_capacity(64),
        };
        terms.add(Op::All, Vec::new());
        terms
    }

    pub fn add(&mut self, op: Op, parts: Vec<Lit>) -> Lit {
        let term = Term { op, parts };
        if let Some(lit) = self.lits.get(&term) {
            return *lit;
        }
        let (lit, term) = (Lit::of_term(self.terms.len()), Rc::new(term));
        self.terms.push(Rc::clone(&term));
        self.lits.insert(term, lit);
        lit
    }

    /// A term that can be referred to before [`Self::define`] says what it is.
    pub(super) fn reserve(&mut self) -> Lit {
        self.recursive = true;
        self.terms.push(Rc::clone(&self.terms[0]));
        Lit::of_term(self.terms.len() - 1)
    }

    pub(super) fn define(&mut self, reserved: Lit, parts: Vec<Lit>) {
        self.terms[reserved.term()] = Rc::new(Term { op: Op::All, parts });
    }

    pub fn name(&mut self, text: &str) -> Name {
        self.known_name(text).unwrap_or_else(|| {
            let (name, text) = (Name(self.texts.len() as u32), Rc::<str>::from(text));
            self.texts.push(Rc::clone(&text));
            self.names.insert(text, name);
            name
        })
    }

    pub fn known_name(&self, text: &str) -> Option<Name> {
        self.names.get(text).copied()
    }

    pub fn text(&self, name: Name) -> &str {
        &self.texts[name.0 as usize]
    }

    pub fn all(&mut self, parts: impl IntoIterator<Item = Lit>) -> Lit {
        let mut parts: Vec<_> = parts.into_iter().filter(|part| *part != Lit::TRUE).collect();
        parts.sort_unstable();
        parts.dedup();
        match parts[..] {
            [Lit::FALSE, ..] => Lit::FALSE,
            [only] => only,
            _ => self.add(Op::All, parts),
        }
    }

    pub fn any(&mut self, parts: impl IntoIterator<Item = Lit>) -> Lit {
        !self.all(parts.into_iter().map(Lit::not))
    }

    pub fn exactly_one(&mut self, mut parts: Vec<Lit>) -> Lit {
        parts.sort_unstable();
        let some = self.any(parts.iter().copied());
        let may_overlap = parts.len() > 1 && !self.list_distinct_values(&parts);
        let no_more = if may_overlap { self.add(Op::AtMostOne, parts) } else { Lit::TRUE };
        self.all([some, no_more])
    }

    /// Whether each part lists its scalars and no two share one, as in a `oneOf` of constants.
    fn list_distinct_values(&self, parts: &[Lit]) -> bool {
        let mut seen = AHashSet::new();
        parts.iter().all(|part| {
            let is_conjunction = part.is_positive() && self[*part].op == Op::All;
            let facts =
                if is_conjunction { &self[*part].parts[..] } else { std::slice::from_ref(part) };
            let listed =
                facts.iter().filter(|fact| fact.is_positive()).find_map(|fact| {
                    match &self[*fact].op {
                        Op::Values { strings, others } => Some((strings, others)),
                        _ => None,
                    }
                });
            listed.is_some_and(|(strings, others)| {
                let mut names = strings.iter().chain(others.iter().map(|(name, _)| name));
                names.all(|name| seen.insert(*name))
            })
        })
    }

    pub fn kinds(&mut self, kinds: Kinds) -> Lit {
        if kinds == Kinds::ANY { Lit::TRUE } else { self.add(Op::Kinds(kinds), Vec::new()) }
    }

    pub fn size(&mut self, of: Kinds, bound: Bound) -> Lit {
        if bound == Bound::Min(0) { Lit::TRUE } else { self.add(Op::Size(of, bound), Vec::new()) }
    }

    pub fn test(&mut self, keyword: &'static str, value: impl Into<Value>) -> Lit {
        let value = match value.into() {
            Value::String(written) if keyword == "pattern" => {
                crate::schema::pattern::respell(&written).into()
            }
            value => value,
        };
        self.add(Op::Test(keyword, value), Vec::new())
    }

    pub fn required(&mut self, field: &str) -> Lit {
        let name = self.name(field);
        self.add(Op::Required(name), Vec::new())
    }

    pub fn property(&mut self, field: &str, value: Lit) -> Lit {
        let name = self.name(field);
        self.within(Op::Property(name), value)
    }

    /// `value` holds for the field or items that `op` picks.
    pub fn within(&mut self, op: Op, value: Lit) -> Lit {
        if value == Lit::TRUE { Lit::TRUE } else { self.add(op, vec![value]) }
    }

    pub fn members(&mut self, key: Lit, value: Lit) -> Lit {
        if key == Lit::FALSE || value == Lit::TRUE {
            return Lit::TRUE;
        }
        self.add(Op::Members, vec![key, value])
    }

    pub fn strings<'a>(&mut self, texts: impl IntoIterator<Item = &'a str>) -> Lit {
        let names = texts.into_iter().map(|text| self.name(text)).collect();
        self.scalars(names, Vec::new())
    }

    pub fn scalars(&mut self, mut strings: Vec<Name>, others: Vec<Value>) -> Lit {
        if strings.is_empty() && others.is_empty() {
            return Lit::FALSE;
        }
        strings.sort_unstable();
        strings.dedup();
        let mut others: Vec<_> =
            others.into_iter().map(|it| (self.name(&identity(&it)), it)).collect();
        others.sort_by_key(|(name, _)| *name);
        others.dedup_by_key(|(name, _)| *name);
        self.add(Op::Values { strings, others }, Vec::new())
    }

    /// The value equals one of `values`.
    pub fn values<'a>(&mut self, values: impl IntoIterator<Item = &'a Value>) -> Lit {
        let (mut strings, mut others, mut options) = (Vec::new(), Vec::new(), Vec::new());
        for value in values {
            let mut parts = Vec::new();
            match value {
                Value::String(text) => strings.push(self.name(text)),
                Value::Array(items) => {
                    parts.push(self.size(Kinds::ARRAY, Bound::Min(items.len() as u64)));
                    for (index, item) in items.iter().enumerate() {
                        let same = self.values([item]);
                        parts.push(self.within(Op::Item(index), same));
                    }
                    options.push(self.container(Kinds::ARRAY, items.len(), parts));
                }
                Value::Object(members) => {
                    for (field, member) in members {
                        let same = self.values([member]);
                        parts.extend([self.required(field), self.property(field, same)]);
                    }
                    options.push(self.container(Kinds::OBJECT, members.len(), parts));
                }
                _ => others.push(value.clone()),
            }
        }
        options.push(self.scalars(strings, others));
        self.any(options)
    }

    fn container(&mut self, kind: Kinds, size: usize, mut contents: Vec<Lit>) -> Lit {
        contents.extend([self.kinds(kind), self.size(kind, Bound::Max(size as u64))]);
        self.all(contents)
    }
}

/// A text that two scalars other than strings share exactly when they are equal, as 1 and 1.0 are.
pub(super) fn identity(scalar: &Value) -> String {
    let exact = scalar.as_number().and_then(|number| number.as_str().parse::<BigDecimal>().ok());
    let Some((digits, scale)) = exact.map(BigDecimal::into_bigint_and_scale) else {
        return scalar.to_string();
    };
    let digits = digits.to_string();
    match digits.trim_end_matches('0') {
        "" => digits,
        short => format!("{short}e{}", (digits.len() - short.len()) as i128 - i128::from(scale)),
    }
}

impl Index<Lit> for Terms {
    type Output = Rc<Term>;

    fn index(&self, lit: Lit) -> &Rc<Term> {
        &self.terms[lit.term()]
    }
}
