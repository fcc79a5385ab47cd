//! Relaxes the keywords about types, listed values, numbers and strings.

use bigdecimal::BigDecimal;
use jsonschema::Draft;
use serde_json::{Number, Value, json};

use super::lower::{Lowering, Part};
use super::{Database, pattern};
use docschema_core::json::EXACT_INTEGERS;
use docschema_core::relations;
use docschema_core::schema::bson::{self, TypeSet};
use docschema_core::schema::graph::{Keyword, Type, Types};

/// How many digits of a double MongoDB keeps when it divides.
const DIVISION_DIGITS: i64 = 15;

/// What every string of a format looks like. The full rules differ between validators.
const SHAPES: [(&str, &str); 7] = [
    ("date", r"^\d{4}-\d\d-\d\d$"),
    ("date-time", r"^\d{4}-\d\d-\d\d[Tt]\d\d:\d\d:\d\d"),
    ("email", "@"),
    ("ipv4", r"^\d+\.\d+\.\d+\.\d+$"),
    ("time", r"^\d\d:\d\d:\d\d"),
    ("uri", "^[A-Za-z][A-Za-z0-9+.-]*:"),
    ("uuid", "^[0-9A-Fa-f-]{36}$"),
];

impl Lowering<'_> {
    pub(super) fn scalars(&mut self, part: &mut Part<'_>) {
        self.types(part);
        self.listed(part);
        self.bounds(part);
        self.multiples(part);
        self.strings(part);
        if part.node.keywords.contains_key(relations::KEYWORD) {
            self.gap(part, relations::KEYWORD, "a validator sees only the one document");
        }
    }

    fn types(&mut self, part: &mut Part<'_>) {
        let Some(types) = part.node.named_types() else { return };
        let named = self.bson_types(part);
        let among = |all| named.map_or(Some(all), |named| named.among(all));
        let has_fractions = named.is_none_or(|named| {
            [bson::Type::Double, bson::Type::Decimal].into_iter().any(|it| named.has(it))
        });
        let whole = types.has(Type::Integer) && !types.has(Type::Number) && has_fractions;
        // Draft 4 tells 1.0 from 1, and MongoDB cannot divide the largest numbers.
        part.exact &=
            !whole || (part.node.draft > Draft::Draft4 && self.database == Database::CouchDb);
        if self.database == Database::CouchDb {
            let lone = types.only().and(types.names().next());
            return part.set("type", lone.map_or_else(|| types.names().collect(), Value::from));
        }
        let bson = types.names().flat_map(|name| match name {
            "string" => {
                let is_named = |own: &bson::Type| named.is_none_or(|named| named.has(*own));
                bson::Type::STRINGS.into_iter().filter(is_named).map(bson::Type::name).collect()
            }
            "boolean" => vec!["bool"],
            "integer" if types.has(Type::Number) => vec![],
            "integer" | "number" => match among(TypeSet::NUMBERS) {
                Some(TypeSet::NUMBERS) => vec!["number"],
                some => some.into_iter().flat_map(TypeSet::names).collect(),
            },
            name => vec![name],
        });
        match Vec::from_iter(bson) {
            // Its `type` and its `bsonType` exclude each other.
            names if names.is_empty() => part.set("not", json!({})),
            names => part.set("bsonType", names),
        }
        // An audit sees a date beyond the year 9999 as an object.
        part.exact &= named.is_none_or(|named| !named.has(bson::Type::Date));
        if whole {
            part.set("anyOf", multiple_or_large(json!(1), EXACT_INTEGERS));
        }
    }

    /// Those that the database can check by their names.
    fn bson_types(&self, part: &Part<'_>) -> Option<TypeSet> {
        part.node.bson_types().filter(|_| self.database == Database::MongoDb)
    }

    /// Whether a keyword only says what the JSON of the node's BSON types looks like.
    fn is_implied(&self, part: &Part<'_>, keyword: Keyword) -> bool {
        let rules = self.bson_types(part).map(TypeSet::rules).unwrap_or_default();
        rules.iter().any(|(name, value)| {
            name == keyword.name() && part.node.operand(keyword) == Some(value)
        })
    }

    fn listed(&mut self, part: &mut Part<'_>) {
        let node = part.node;
        let constant = node.constant().map(std::slice::from_ref);
        for (keyword, values) in [("const", constant), ("enum", node.choices())] {
            let Some(values) = values else { continue };
            if part.sees_hidden || !values.iter().all(|value| self.compares_alike(value)) {
                self.gap(part, keyword, "the database may hold an equal value in another form");
            } else if values.is_empty() {
                part.set("not", json!({}));
            } else {
                part.set("enum", distinct(values));
            }
        }
    }

    /// Whether the database finds `value` equal to just the values that we do.
    fn compares_alike(&self, value: &Value) -> bool {
        match (value, self.database) {
            (Value::Array(items), _) => items.iter().all(|item| self.compares_alike(item)),
            (Value::Object(members), _) => (members.iter())
                .all(|(name, it)| !name.contains(['$', '\0']) && self.compares_alike(it)),
            (Value::Number(number), Database::CouchDb) => double(number).is_some(),
            // A decimal 0.1 is not a double 0.1.
            (Value::Number(number), Database::MongoDb) => binary(number).is_some(),
            (Value::String(text), Database::MongoDb) => !may_be_typed(text),
            _ => true,
        }
    }

    fn bounds(&mut self, part: &mut Part<'_>) {
        let node = part.node;
        for (inclusive, strict, widen) in [
            (Keyword::Minimum, Keyword::ExclusiveMinimum, f64::next_down as fn(f64) -> f64),
            (Keyword::Maximum, Keyword::ExclusiveMaximum, f64::next_up),
        ] {
            let (closed, open) = (inclusive.name(), strict.name());
            for (keyword, exclusive) in [(inclusive, false), (strict, true)] {
                let bound = node.number(keyword).filter(|_| !self.is_implied(part, keyword));
                let Some(bound) = bound else { continue };
                let exact = match self.database {
                    Database::CouchDb => double(bound),
                    Database::MongoDb => binary(bound),
                };
                let widened = bound.as_f64().map(widen).filter(|it| it.is_normal());
                match (exact.map(plain), exclusive, self.database) {
                    (Some(bound), false, _) => part.set(closed, bound),
                    (Some(bound), true, Database::CouchDb) => part.set(open, bound),
                    (Some(bound), true, _) => part.require(json!({closed: bound, open: true})),
                    (None, ..) => {
                        part.exact = false;
                        widened.into_iter().for_each(|bound| part.set(closed, bound));
                        if exclusive || widened.is_none() {
                            self.gap(
                                part,
                                keyword.name(),
                                "the bound is rounded, so it passes itself",
                            );
                        }
                    }
                }
            }
        }
    }

    fn multiples(&mut self, part: &mut Part<'_>) {
        let Some(divisor) = part.node.number(Keyword::MultipleOf) else { return };
        let short = decimal(divisor).map(|it| it.normalized()).filter(|it| {
            it.digits() <= DIVISION_DIGITS as u64 && it.fractional_digit_count() < DIVISION_DIGITS
        });
        match (double(divisor).zip(short), self.database) {
            (None, _) => self.gap(part, "multipleOf", "the divisor has too many digits"),
            (Some((divisor, _)), Database::CouchDb) => {
                self.needs_exact_integers(part, "multipleOf");
                part.set("multipleOf", plain(divisor));
            }
            (Some((divisor, digits)), Database::MongoDb) => {
                let whole_digits = DIVISION_DIGITS - digits.fractional_digit_count().max(0);
                part.set(
                    "anyOf",
                    multiple_or_large(plain(divisor), 10_f64.powi(whole_digits as i32)),
                );
                self.gap(part, "multipleOf", "numbers of more than 15 digits pass");
            }
        }
    }

    fn strings(&mut self, part: &mut Part<'_>) {
        let (node, before) = (part.node, part.keywords.len());
        self.counts(part, [Keyword::MinLength, Keyword::MaxLength]);
        if let Some(written) = node.pattern().filter(|_| !self.is_implied(part, Keyword::Pattern)) {
            match pattern::translate(written, self.database) {
                Some(pattern) => part.set("pattern", pattern),
                None => self.gap(part, "pattern", pattern::UNTRANSLATABLE),
            }
        }
        // MongoDB does not hold ids and dates to these.
        part.exact &= self.database == Database::CouchDb || part.keywords.len() == before;
        let numeric =
            matches!(node.named_types().and_then(Types::only), Some(Type::Integer | Type::Number));
        if let Some(format) =
            node.format().filter(|_| !numeric && !self.is_implied(part, Keyword::Format))
        {
            let shape = SHAPES.iter().find(|(name, _)| format == *name);
            match shape.and_then(|(_, shape)| pattern::translate(shape, self.database)) {
                Some(shape) => {
                    part.set("pattern", shape);
                    self.gap(part, "format", "only the rough shape is checked");
                }
                None => self.gap(part, "format", "the database does not know this format"),
            }
        }
    }
}

fn multiple_or_large(divisor: Value, large: f64) -> Value {
    json!([{"multipleOf": divisor}, {"minimum": plain(large)}, {"maximum": plain(-large)}])
}

/// MongoDB refuses a list with repeats.
fn distinct(values: &[Value]) -> Value {
    let (mut strings, mut others) = (indexmap::IndexSet::new(), Vec::<&Value>::new());
    for value in values {
        if let Some(text) = value.as_str() {
            strings.insert(text);
        } else if !others.iter().any(|other| docschema_core::json::equal(other, value)) {
            others.push(value);
        }
    }
    strings.into_iter().map(Value::from).chain(others.into_iter().cloned()).collect()
}

/// Whether it may be how an ObjectId, a UUID, a date or padded bytes appear.
fn may_be_typed(text: &str) -> bool {
    let is_id_or_date = [24, 27, 36].contains(&text.len())
        && text.chars().all(|it| it.is_ascii_hexdigit() || "-:.TZ".contains(it));
    is_id_or_date || (text.len().is_multiple_of(4) && text.ends_with('='))
}

fn decimal(number: &Number) -> Option<BigDecimal> {
    number.as_str().parse().ok()
}

/// The double that prints as `number`, if no other integer rounds to it.
fn double(number: &Number) -> Option<f64> {
    let double = number.as_f64().filter(|it| it.abs() < EXACT_INTEGERS && !it.is_subnormal())?;
    (decimal(&Number::from_f64(double)?) == decimal(number)).then_some(double)
}

/// That double, if it is `number` to the last bit.
fn binary(number: &Number) -> Option<f64> {
    double(number).filter(|double| BigDecimal::try_from(*double).ok() == decimal(number))
}

fn plain(double: f64) -> Value {
    if double.fract() == 0.0 { json!(double as i64) } else { json!(double) }
}
