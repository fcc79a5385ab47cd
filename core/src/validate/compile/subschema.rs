//! Writes each subschema of a graph as a header and its checks.

use std::collections::BTreeSet;
use std::rc::Rc;

use ahash::{AHashMap, AHashSet};
use docschema_json::Decimal;
use docschema_plan::layout::{DECLARED, Header, Keyword, REQUIRED, Type, hash_name};
use indexmap::IndexMap;
use jsonschema::Draft;
use serde_json::{Number, Value};

use super::formats::{self, Check};
use super::pattern::{Programs, UnicodeProperty};
use super::words::{Word, Words};
use crate::json::{Document, Kind, Name, pointer};
use crate::schema::bson::TypeSet;
use crate::schema::graph::{Constraint, Edge, Graph, Node, NodeId, Tags, Types};
use crate::validate::depth::Order;
use crate::version::Version;

/// Longer lists of values get a table.
const FEW_VALUES: usize = 16;

/// A pointer from the subschema, and what is wrong there.
pub type Refusal = (String, String);

type Checks = Vec<(Keyword, Word)>;

pub struct Compiler<'g> {
    graph: &'g Graph,
    asserts_formats: bool,
    /// Whether documents may come with their BSON types, as those of a form never do.
    pub checks_bson_types: bool,
    words: Words<'g>,
    programs: Programs<'g>,
    /// By node, the one that is written for it. A bare reference stands for its target.
    written_as: Vec<NodeId>,
    /// By node.
    places: Vec<u32>,
    cyclic: AHashSet<NodeId>,
    /// Of branches and conditions.
    tags: AHashMap<NodeId, Rc<Tags<'g>>>,
    /// One bit for each keyword that has been written.
    keywords: u64,
    formats: BTreeSet<&'static str>,
}

impl<'g> Compiler<'g> {
    pub fn new(
        graph: &'g Graph,
        order: &Order,
        asserts_formats: bool,
        unicode: UnicodeProperty,
    ) -> Self {
        let mut written_as: Vec<_> = graph.nodes().map(|(id, _)| id).collect();
        for id in &order.children_first {
            if let Some(target) = bare_reference(&graph[*id]) {
                written_as[id.index()] = written_as[target.index()];
            }
        }
        let mut tags = AHashMap::new();
        for (edge, child) in graph.nodes().flat_map(|(_, node)| &node.edges) {
            if matches!(edge, Edge::AnyOf | Edge::OneOf | Edge::If) {
                let id = written_as[child.index()];
                tags.entry(id).or_insert_with(|| Rc::new(graph.tags(id)));
            }
        }
        Self {
            graph,
            asserts_formats,
            checks_bson_types: false,
            words: Words::new(),
            programs: Programs::new(unicode),
            places: vec![0; written_as.len()],
            written_as,
            cyclic: order.cyclic.iter().copied().collect(),
            tags,
            keywords: 0,
            formats: BTreeSet::new(),
        }
    }

    pub fn place_of(&self, id: NodeId) -> u32 {
        self.places[self.written_as[id.index()].index()]
    }

    /// The keywords that can fail, and the cases of `format`.
    pub fn message_keys(&self) -> BTreeSet<&'static str> {
        use Keyword::*;
        let implied = |written: Keyword| match written {
            Const => &[Const, Enum][..],
            Properties => &[Required, AdditionalProperties],
            Items => &[AdditionalItems],
            Contains => &[Contains, MinContains, MaxContains],
            _ => &[],
        };
        let written = (0..u64::BITS).filter(|bit| self.keywords >> bit & 1 == 1).map(Keyword::of);
        let keywords = written.flat_map(|it| implied(it).iter().copied().chain([it]));
        let names = keywords.chain([Type, FalseSchema, Invalid, Depth]).map(Keyword::name);
        names.chain(self.formats.iter().copied()).collect()
    }

    pub fn finish(self) -> (Vec<u32>, String) {
        self.words.finish(|id| self.places[self.written_as[id.index()].index()])
    }

    pub fn subschema(&mut self, id: NodeId) -> Result<(), Refusal> {
        if self.written_as[id.index()] != id {
            return Ok(());
        }
        let node = &self.graph[id];
        let (mut header, mut checks) = (taken_types(node) << Header::TAKES, Checks::new());
        header |= if node.rejects_all {
            Header::FALSE | refused_kinds(Types::default(), node.draft)
        } else {
            0
        };
        header |= if self.cyclic.contains(&id) { Header::CYCLIC } else { 0 };
        for constraint in node.constraints() {
            match constraint {
                Constraint::Types(types) => header |= refused_kinds(types, node.draft),
                _ => checks
                    .extend(self.constraint(constraint)?.map(|(it, operand)| (it, operand.into()))),
            }
        }
        self.object(node, &mut checks)?;
        self.list(node, &mut checks);
        self.applicators(node, &mut checks);
        checks.sort_by_key(|(keyword, _)| *keyword);
        let check_count = checks.len() as u32;
        self.annotations(id, &mut checks);
        header |= check_count << Header::CHECKS
            | (checks.len() as u32 - check_count) << Header::ANNOTATIONS;
        self.places[id.index()] = self.words.record([header]);
        for (keyword, operand) in checks {
            self.keywords |= 1 << keyword as u32;
            self.words.record([(keyword as u32).into(), operand]);
        }
        Ok(())
    }

    fn constraint(
        &mut self,
        constraint: Constraint<'g>,
    ) -> Result<Option<(Keyword, u32)>, Refusal> {
        Ok(Some(match constraint {
            Constraint::Const(value) => (Keyword::Const, self.listed(std::slice::from_ref(value))),
            Constraint::Enum(values) => (Keyword::Enum, self.listed(values)),
            Constraint::Number(keyword, limit) => {
                if keyword == Keyword::MultipleOf {
                    check_divisor(limit)?;
                }
                (keyword, self.words.text(limit.as_str()))
            }
            Constraint::Count(Keyword::MinContains | Keyword::MaxContains, _)
            | Constraint::Types(_) => return Ok(None),
            Constraint::BsonTypes(keyword) => {
                let labels = Vec::from_iter(TypeSet::in_order(keyword).map(|it| it.label().into()));
                if labels.is_empty() || !self.checks_bson_types {
                    return Ok(None);
                }
                let names = keyword.as_array().map_or(std::slice::from_ref(keyword), Vec::as_slice);
                let names = Vec::from_iter(names.iter().filter_map(Value::as_str)).join(" | ");
                let record = [self.words.text(names), self.words.list::<u32>(&labels)];
                (Keyword::BsonType, self.words.record(record))
            }
            Constraint::Count(keyword, count) => (keyword, saturated(count)),
            Constraint::UniqueItems => (Keyword::UniqueItems, 0),
            Constraint::Pattern(pattern) => {
                let program = self.program(pattern, "/pattern")?;
                let text = self.words.text(pattern);
                (Keyword::Pattern, self.words.record([text, program]))
            }
            Constraint::Format(name) => {
                let Some((key, check)) = formats::find(name).filter(|_| self.asserts_formats)
                else {
                    return Ok(None);
                };
                let check = match check {
                    Check::Coded(format) => format as u32,
                    Check::Pattern(pattern) => self.program(pattern, "/format")?,
                };
                self.formats.insert(key);
                let name = self.words.text(name);
                (Keyword::Format, self.words.record([name, check]))
            }
        }))
    }

    fn program(&mut self, pattern: &'g str, place: &str) -> Result<u32, Refusal> {
        self.programs
            .compile(pattern, &mut self.words)
            .map_err(|error| (place.to_owned(), error.to_string()))
    }

    fn listed(&mut self, values: &[Value]) -> u32 {
        let first = self.words.values(values);
        let digest = |index, _| Document::of_value(&values[index]).root().digest(0) as usize;
        let table =
            if values.len() > FEW_VALUES { self.words.table(values.len(), digest) } else { 0 };
        self.words.record([first, values.len() as u32, table])
    }

    /// A record of properties that only names fields.
    pub fn names(&mut self, names: &[&'g str]) -> u32 {
        let fields = names.iter().map(|name| (*name, (DECLARED, None))).collect();
        let [fields, table] = self.fields(&fields);
        self.words.record([fields, table, 0, 0, 0])
    }

    fn fields(&mut self, fields: &Fields<'g>) -> [u32; 2] {
        let mut pairs = Vec::with_capacity(2 * fields.len());
        for (name, (flags, id)) in fields {
            pairs.extend([Word::from(self.words.text(*name) << 2 | flags), (*id).into()]);
        }
        let hash = |index, slots| hash_name(Name::new(fields.keys()[index]), slots);
        [self.words.list(&pairs), self.words.table(fields.len(), hash)]
    }

    fn object(&mut self, node: &'g Node, checks: &mut Checks) -> Result<(), Refusal> {
        let mut fields: Fields<'g> =
            node.properties().map(|(name, id)| (name, (DECLARED, Some(id)))).collect();
        let (mut required, mut patterns, mut dependent) = (Vec::new(), Vec::new(), Vec::new());
        for name in node.required() {
            let (flags, _) = fields.entry(name).or_default();
            required.extend((*flags & REQUIRED == 0).then(|| self.words.text(name)));
            *flags |= REQUIRED;
        }
        for (pattern, id) in node.patterns() {
            let program = self.program(pattern, &pointer::join("/patternProperties", pattern))?;
            patterns.extend([Word::from(program), id.into()]);
        }
        let additional = node.child(&Edge::AdditionalProperties);
        if !fields.is_empty() || !patterns.is_empty() || additional.is_some() {
            let [fields, table] = self.fields(&fields);
            let lists = [fields, table, self.words.list(&required), self.words.list(&patterns)];
            let record = lists.map(Word::from).into_iter().chain([additional.into()]);
            checks.push((Keyword::Properties, self.words.record(record).into()));
        }
        for (trigger, name) in node.dependent_required() {
            dependent.extend([self.words.text(trigger), self.words.text(name)]);
        }
        self.add_list(checks, Keyword::DependentRequired, &dependent);
        Ok(())
    }

    fn list(&mut self, node: &Node, checks: &mut Checks) {
        let is_leading = |(edge, id): &(Edge, NodeId)| matches!(edge, Edge::Item(_)).then_some(*id);
        let (leading, rest) = (
            node.edges.iter().filter_map(is_leading).collect::<Vec<_>>(),
            node.child(&Edge::Items),
        );
        if !leading.is_empty() || rest.is_some() {
            let is_additional = !leading.is_empty() && node.draft < Draft::Draft202012;
            let record = [
                self.words.list(&leading).into(),
                rest.into(),
                Word::from(u32::from(is_additional)),
            ];
            checks.push((Keyword::Items, self.words.record(record).into()));
        }
        if let Some(id) = node.child(&Edge::Contains) {
            let stated = |keyword| node.count(keyword).map(saturated);
            let (least, most) = (stated(Keyword::MinContains), stated(Keyword::MaxContains));
            let evaluates = node.draft >= Draft::Draft202012;
            let rest = [
                least.unwrap_or(1),
                most.unwrap_or(u32::MAX),
                least.is_some().into(),
                evaluates.into(),
            ];
            let record =
                self.words.record([Word::from(id)].into_iter().chain(rest.map(Word::from)));
            checks.push((Keyword::Contains, record.into()));
        }
    }

    fn applicators(&mut self, node: &'g Node, checks: &mut Checks) {
        let (mut all, mut any, mut one, mut dependent) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (edge, id) in &node.edges {
            match edge {
                Edge::Ref | Edge::AllOf => all.push(*id),
                Edge::AnyOf => any.push(*id),
                Edge::OneOf => one.push(*id),
                Edge::Dependent(name) => {
                    dependent.extend([Word::from(self.words.text(&**name)), (*id).into()])
                }
                Edge::PropertyNames => checks.push((Keyword::PropertyNames, (*id).into())),
                Edge::UnevaluatedProperties => {
                    checks.push((Keyword::UnevaluatedProperties, (*id).into()))
                }
                Edge::UnevaluatedItems => checks.push((Keyword::UnevaluatedItems, (*id).into())),
                Edge::Not => checks.push((Keyword::Not, self.negation(*id).into())),
                Edge::If => {
                    let record = [Some(*id), node.child(&Edge::Then), node.child(&Edge::Else)];
                    checks.push((Keyword::If, self.words.record(record).into()));
                }
                _ => {}
            }
        }
        self.add_list(checks, Keyword::AllOf, &all);
        self.add_list(checks, Keyword::DependentSchemas, &dependent);
        for (keyword, branches) in [(Keyword::AnyOf, any), (Keyword::OneOf, one)] {
            checks.extend((!branches.is_empty()).then(|| (keyword, self.union(&branches).into())));
        }
    }

    fn negation(&mut self, id: NodeId) -> u32 {
        let negated = &self.graph[id];
        let only_requires = negated.keywords.len() == 1 && negated.edges.is_empty();
        let names: Vec<_> =
            negated.required().filter(|_| only_requires).map(|it| self.words.text(it)).collect();
        let names = self.words.list(&names);
        self.words.record([Word::from(id), names.into()])
    }

    fn union(&mut self, branches: &[NodeId]) -> u32 {
        let each: Vec<_> =
            branches.iter().map(|id| &*self.tags[&self.written_as[id.index()]]).collect();
        let telling = self.graph.telling(&each);
        let listing =
            |own: &&Tags<'_>| Some(own.iter().find(|(name, _)| Some(name) == telling.first())?.1);
        let listings: Vec<_> = each.iter().filter(|_| !telling.is_empty()).map(listing).collect();
        let names: Vec<_> = telling.iter().map(|name| self.words.text(*name)).collect();
        let record =
            [self.words.list(branches), self.words.list(&names), self.words.list(&listings)];
        self.words.record(record)
    }

    fn annotations(&mut self, id: NodeId, checks: &mut Checks) {
        let node = &self.graph[id];
        checks.extend(label(node).map(|title| (Keyword::Title, self.words.text(title).into())));
        if let Some(messages) = own_messages(node) {
            checks.push((
                Keyword::Messages,
                self.words.values(std::slice::from_ref(messages)).into(),
            ));
        }
        let mut pairs = Vec::new();
        for (name, listing) in self.tags.get(&id).cloned().iter().flat_map(|tags| tags.iter()) {
            pairs.extend([Word::from(self.words.text(*name)), (*listing).into()]);
        }
        self.add_list(checks, Keyword::Tags, &pairs);
    }

    fn add_list<W: Into<Word> + Copy>(
        &mut self,
        checks: &mut Checks,
        keyword: Keyword,
        words: &[W],
    ) {
        checks.extend((!words.is_empty()).then(|| (keyword, self.words.list(words).into())));
    }
}

/// Each with its flags, and its subschema if it is declared.
type Fields<'g> = IndexMap<&'g str, (u32, Option<NodeId>), ahash::RandomState>;

/// A reference can bring the `NAME | VERSION` of a whole schema to any field.
fn label(node: &Node) -> Option<&str> {
    node.title().filter(|title| !title.trim().is_empty() && Version::in_title(title).is_none())
}

fn own_messages(node: &Node) -> Option<&Value> {
    node.keywords.get("x-messages")
}

/// The one subschema that `node` applies, if it says nothing else.
fn bare_reference(node: &Node) -> Option<NodeId> {
    let [(Edge::Ref | Edge::AllOf, target)] = node.edges[..] else { return None };
    let asks = node.constraints().next().is_some() || node.fields().next().is_some();
    (!asks && label(node).is_none() && own_messages(node).is_none()).then_some(target)
}

fn refused_kinds(types: Types, draft: Draft) -> u32 {
    let kinds = [
        (Kind::Null, types.has(Type::Null)),
        (Kind::False, types.has(Type::Boolean)),
        (Kind::True, types.has(Type::Boolean)),
        (Kind::Integer, types.has(Type::Integer) || types.has(Type::Number)),
        (Kind::Decimal, types.has(Type::Number)),
        (Kind::NotFinite, types.has(Type::String)),
        (Kind::String, types.has(Type::String)),
        (Kind::Array, types.has(Type::Array)),
        (Kind::Object, types.has(Type::Object)),
    ];
    let refused = kinds.into_iter().filter(|(_, is_allowed)| !is_allowed);
    // In draft 4, `1.0` is not an integer.
    let whole =
        if types.has(Type::Integer) && draft > Draft::Draft4 { Header::WHOLE_DECIMALS } else { 0 };
    refused.fold(whole, |bits, (kind, _)| bits | Header::refusing(kind))
}

/// One bit for each type that a form may convert text to. Listed texts and lists are choices, and
/// take no others.
fn taken_types(node: &Node) -> u32 {
    let (types, is_choice) = (node.types(), node.listed_values().is_some());
    let is_open = |it: &Type| !is_choice || matches!(it, Type::Null | Type::Boolean | Type::Number);
    Type::ALL
        .iter()
        .filter(|it| types.has(**it) && is_open(it))
        .fold(0, |bits, it| bits | 1 << *it as u32)
}

fn check_divisor(divisor: &Number) -> Result<(), Refusal> {
    let most = Decimal::MAX_DIVISOR_DIGITS;
    let refusal = || {
        ("/multipleOf".to_owned(), format!("multipleOf has more than {most} significant digits"))
    };
    (Decimal::new(divisor.as_str()).precision() <= most).then_some(()).ok_or_else(refusal)
}

/// No document has that many characters or values.
fn saturated(count: u64) -> u32 {
    count.try_into().unwrap_or(u32::MAX)
}
