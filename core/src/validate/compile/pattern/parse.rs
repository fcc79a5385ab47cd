//! Reads a [respelt](crate::schema::pattern::respell) pattern, which has none of JavaScript's leniencies left.

use docschema_plan::pattern::UNBOUNDED;

use super::Error;
use super::set::{Set, UnicodeProperty};

const MAX_NESTING: usize = 250;

pub enum Term {
    Character(char),
    Set(Set),
    Sequence(Vec<Term>),
    Choice(Vec<Term>),
    Repeat {
        body: Box<Term>,
        least: u32,
        most: u32,
        is_lazy: bool,
    },
    /// Numbered from 0.
    Group(u32, Box<Term>),
    Lookaround {
        body: Box<Term>,
        is_behind: bool,
        is_negated: bool,
    },
    Start,
    End,
    /// An index into [`Parsed::references`].
    Backreference(usize),
}

pub struct Parsed {
    pub term: Term,
    pub groups: u32,
    /// The group of each backreference.
    pub references: Vec<u32>,
}

/// Set by `(?i)` and its like, which JavaScript lacks and other languages' patterns have.
#[derive(Clone, Copy, Default)]
struct Flags {
    ignores_case: bool,
    is_multiline: bool,
    dot_takes_all: bool,
}

struct Parser<'a> {
    rest: &'a str,
    unicode: UnicodeProperty,
    flags: Flags,
    depth: usize,
    /// The name of each group.
    groups: Vec<Option<&'a str>>,
    /// A group's number or name, which may come later.
    references: Vec<&'a str>,
}

pub fn parse(pattern: &str, unicode: UnicodeProperty) -> Result<Parsed, Error> {
    let (flags, depth, groups, references) = Default::default();
    let mut parser = Parser { rest: pattern, unicode, flags, depth, groups, references };
    let term = parser.choice()?;
    let group = |reference: &&str| {
        let named = || parser.groups.iter().position(|name| *name == Some(reference));
        let index =
            reference.parse().map_or_else(|_| named(), |number: usize| number.checked_sub(1));
        index.filter(|index| *index < parser.groups.len()).map(|index| index as u32)
    };
    let references = parser.references.iter().map(group).collect::<Option<_>>();
    let references = references.filter(|_| parser.rest.is_empty()).ok_or(Error::Invalid)?;
    Ok(Parsed { term, groups: parser.groups.len() as u32, references })
}

impl<'a> Parser<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Result<char, Error> {
        let next = self.rest.chars().next().ok_or(Error::Invalid)?;
        self.rest = &self.rest[next.len_utf8()..];
        Ok(next)
    }

    fn until(&mut self, close: char) -> Result<&'a str, Error> {
        let inside;
        (inside, self.rest) = self.rest.split_once(close).ok_or(Error::Invalid)?;
        Ok(inside)
    }

    fn choice(&mut self) -> Result<Term, Error> {
        let mut options = Vec::new();
        loop {
            let mut terms = Vec::new();
            while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
                let atom = self.atom()?;
                terms.push(self.repeated(atom)?);
            }
            options.push(only_or(terms, Term::Sequence));
            if !self.eat("|") {
                return Ok(only_or(options, Term::Choice));
            }
        }
    }

    fn repeated(&mut self, atom: Term) -> Result<Term, Error> {
        if !self.rest.starts_with(['*', '+', '?', '{']) || matches!(atom, Term::Start | Term::End) {
            return Ok(atom);
        }
        let count = |digits: &str| digits.parse().unwrap_or(UNBOUNDED);
        let (least, most) = match self.next()? {
            '*' => (0, UNBOUNDED),
            '+' => (1, UNBOUNDED),
            '?' => (0, 1),
            _ => {
                let counts = self.until('}')?;
                let (least, most) = counts.split_once(',').unwrap_or((counts, counts));
                (count(least), count(most))
            }
        };
        let repeat = Term::Repeat { body: atom.into(), least, most, is_lazy: self.eat("?") };
        (least <= most).then_some(repeat).ok_or(Error::Invalid)
    }

    fn atom(&mut self) -> Result<Term, Error> {
        let line_edge = |is_behind| {
            let body = Term::Set(Set::line_ends().negated()).into();
            Term::Lookaround { body, is_behind, is_negated: true }
        };
        Ok(match self.next()? {
            '*' | '+' | '?' | '{' => return Err(Error::Invalid),
            edge @ ('^' | '$') if self.flags.is_multiline => line_edge(edge == '^'),
            '^' => Term::Start,
            '$' => Term::End,
            '.' if self.flags.dot_takes_all => Term::Set(Set::any()),
            '.' => Term::Set(Set::line_ends().negated()),
            '(' => self.group()?,
            '[' => Term::Set(self.class()?),
            '\\' if self.rest.starts_with(|it| matches!(it, '1'..='9' | 'k')) => {
                self.backreference()?
            }
            '\\' => match self.escape()? {
                Escape::Set(set) => Term::Set(self.cased(set)),
                Escape::CodePoint(code) => self.literal(code),
            },
            plain => self.literal(plain.into()),
        })
    }

    fn literal(&self, code: u32) -> Term {
        let plain = char::from_u32(code).filter(|_| !self.flags.ignores_case);
        plain.map_or_else(|| Term::Set(self.cased(Set::new(vec![(code, code)]))), Term::Character)
    }

    fn cased(&self, set: Set) -> Set {
        if self.flags.ignores_case { set.in_either_case() } else { set }
    }

    fn backreference(&mut self) -> Result<Term, Error> {
        let reference = if self.eat("k<") {
            self.until('>')?
        } else {
            let digits;
            (digits, self.rest) =
                self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
            digits
        };
        self.references.push(reference);
        (!self.flags.ignores_case)
            .then_some(Term::Backreference(self.references.len() - 1))
            .ok_or(Error::Unsupported)
    }

    fn group(&mut self) -> Result<Term, Error> {
        let outer = self.flags;
        let lookarounds =
            [("?=", false, false), ("?!", false, true), ("?<=", true, false), ("?<!", true, true)];
        let lookaround = lookarounds.into_iter().find(|(opening, ..)| self.eat(opening));
        let mut number = None;
        if lookaround.is_none() {
            let name = (self.eat("?<") || self.eat("?P<")).then(|| self.until('>')).transpose()?;
            if name.is_some() || !self.eat("?") {
                number = Some(self.groups.len() as u32);
                self.groups.push(name);
            } else if self.read_flags()? == ')' {
                return Ok(Term::Sequence(Vec::new()));
            }
        }
        self.depth += 1;
        let body =
            if self.depth > MAX_NESTING { return Err(Error::Unsupported) } else { self.choice()? };
        (self.depth, self.flags) = (self.depth - 1, outer);
        self.eat(")").then_some(()).ok_or(Error::Invalid)?;
        Ok(match (lookaround, number) {
            (Some((_, is_behind, is_negated)), _) => {
                Term::Lookaround { body: body.into(), is_behind, is_negated }
            }
            (_, Some(number)) => Term::Group(number, body.into()),
            // A bare anchor cannot be repeated, but this one can.
            _ if matches!(body, Term::Start | Term::End) => Term::Sequence(vec![body]),
            _ => body,
        })
    }

    /// Gives the character that ends them.
    fn read_flags(&mut self) -> Result<char, Error> {
        let (mut is_on, mut is_empty) = (true, true);
        loop {
            match self.next()? {
                'i' => self.flags.ignores_case = is_on,
                'm' => self.flags.is_multiline = is_on,
                's' => self.flags.dot_takes_all = is_on,
                'u' if is_on => {}
                'x' | 'U' | 'R' => return Err(Error::Unsupported),
                '-' if is_on => is_on = false,
                end @ (':' | ')') if end == ':' || !is_empty => return Ok(end),
                _ => return Err(Error::Invalid),
            }
            is_empty = false;
        }
    }

    fn class(&mut self) -> Result<Set, Error> {
        let (is_negated, mut ranges) = (self.eat("^"), Vec::new());
        while !self.eat("]") {
            match self.class_member()? {
                Escape::Set(set) => ranges.extend(set.ranges()),
                Escape::CodePoint(first) if !self.rest.starts_with("-]") && self.eat("-") => {
                    match self.class_member()? {
                        Escape::CodePoint(last) if first <= last => ranges.push((first, last)),
                        _ => return Err(Error::Invalid),
                    }
                }
                Escape::CodePoint(only) => ranges.push((only, only)),
            }
        }
        let set = self.cased(Set::new(ranges));
        Ok(if is_negated { set.negated() } else { set })
    }

    fn class_member(&mut self) -> Result<Escape, Error> {
        if self.eat("\\") { self.escape() } else { Ok(Escape::CodePoint(self.next()?.into())) }
    }

    /// What follows a backslash.
    fn escape(&mut self) -> Result<Escape, Error> {
        let letter = self.next()?;
        let signed =
            |set: Set| Escape::Set(if letter.is_ascii_uppercase() { set.negated() } else { set });
        Ok(Escape::CodePoint(match letter {
            'd' | 'D' | 's' | 'S' | 'w' | 'W' => {
                return Ok(signed(Set::shorthand(letter.to_ascii_lowercase())));
            }
            'p' | 'P' if self.eat("{") => {
                let property = Some(self.until('}')?).filter(|it| !it.is_empty());
                return Ok(signed(Set::new(
                    property.and_then(self.unicode).ok_or(Error::Invalid)?,
                )));
            }
            'b' => 8,
            't' => 9,
            'n' => 10,
            'v' => 11,
            'f' => 12,
            'r' => 13,
            'c' => u32::from(self.next()?) % 32,
            'x' => self.hexadecimal(2)?,
            'u' if self.eat("{") => {
                let code = u32::from_str_radix(self.until('}')?, 16).ok();
                code.filter(|code| *code <= char::MAX.into()).ok_or(Error::Invalid)?
            }
            'u' => self.code_units()?,
            _ if letter.is_ascii_alphanumeric() => return Err(Error::Invalid),
            _ => letter.into(),
        }))
    }

    /// One UTF-16 unit, or two that are a pair.
    fn code_units(&mut self) -> Result<u32, Error> {
        let (first, after_first) = (self.hexadecimal(4)?, self.rest);
        if (0xd800..0xdc00).contains(&first)
            && self.eat("\\u")
            && let Ok(second @ 0xdc00..0xe000) = self.hexadecimal(4)
        {
            return Ok(0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00));
        }
        self.rest = after_first;
        Ok(first)
    }

    fn hexadecimal(&mut self, length: usize) -> Result<u32, Error> {
        let digits;
        (digits, self.rest) = self.rest.split_at_checked(length).ok_or(Error::Invalid)?;
        u32::from_str_radix(digits, 16).map_err(|_| Error::Invalid)
    }
}

enum Escape {
    CodePoint(u32),
    Set(Set),
}

fn only_or(terms: Vec<Term>, several: fn(Vec<Term>) -> Term) -> Term {
    <[Term; 1]>::try_from(terms).map_or_else(several, |[only]| only)
}

impl Term {
    pub fn may_be_empty(&self) -> bool {
        match self {
            Self::Character(_) | Self::Set(_) => false,
            Self::Sequence(terms) => terms.iter().all(Self::may_be_empty),
            Self::Choice(options) => options.iter().any(Self::may_be_empty),
            Self::Repeat { body, least, .. } => *least == 0 || body.may_be_empty(),
            Self::Group(_, body) => body.may_be_empty(),
            _ => true,
        }
    }

    /// Whether it matches only at the start of the text.
    pub fn is_anchored(&self) -> bool {
        match self {
            Self::Start => true,
            Self::Sequence(terms) => terms.iter().any(Self::is_anchored),
            Self::Choice(options) => options.iter().all(Self::is_anchored),
            Self::Group(_, body) => body.is_anchored(),
            _ => false,
        }
    }

    /// The most bytes that it matches.
    pub fn longest(&self) -> u32 {
        match self {
            Self::Character(character) => character.len_utf8() as u32,
            Self::Set(set) if !set.goes_beyond_ascii() => 1,
            Self::Set(_) => 4,
            Self::Sequence(terms) => terms.iter().map(Self::longest).fold(0, u32::saturating_add),
            Self::Choice(options) => options.iter().map(Self::longest).fold(0, u32::max),
            Self::Repeat { body, most, .. } => body.longest().saturating_mul(*most),
            Self::Group(_, body) => body.longest(),
            Self::Backreference(_) => UNBOUNDED,
            Self::Lookaround { .. } | Self::Start | Self::End => 0,
        }
    }
}
