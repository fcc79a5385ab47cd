//! Three-way merges of what someone is editing with what someone else stored meanwhile.

mod align;
mod migrated;
mod schema;

use docschema_core::json::pointer;
use serde_json::{Map, Value};

pub use migrated::merge_migrated;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Mine,
    Theirs,
}

/// A place where the two sides' changes cannot both stand. `None` means removed.
#[derive(Debug, Clone, PartialEq)]
pub struct Conflict {
    pub pointer: String,
    pub mine: Option<Value>,
    pub theirs: Option<Value>,
    /// Why, if the values do not show it.
    pub cause: Option<&'static str>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Merged {
    pub value: Value,
    pub conflicts: Vec<Conflict>,
}

/// Settles a conflict, given its pointer.
pub type Choose<'a> = &'a dyn Fn(&str) -> Side;

pub fn merge_schemas(base: &Value, mine: &Value, theirs: &Value, choose: Choose<'_>) -> Merged {
    merge([base, mine, theirs], choose, |merging, sides| merging.schema("", sides))
}

pub fn merge_documents(base: &Value, mine: &Value, theirs: &Value, choose: Choose<'_>) -> Merged {
    merge([base, mine, theirs], choose, |merging, sides| merging.data("", sides))
}

fn merge(
    sides: [&Value; 3],
    choose: Choose<'_>,
    run: impl FnOnce(&mut Merging<'_>, Sides<'_>) -> Option<Value>,
) -> Merged {
    let mut merging = Merging { choose, conflicts: Vec::new() };
    let value = run(&mut merging, sides.map(Some)).unwrap_or_default();
    Merged { value, conflicts: merging.conflicts }
}

/// What the base, my side and their side have at one place.
type Sides<'v> = [Option<&'v Value>; 3];

struct Merging<'a> {
    choose: Choose<'a>,
    conflicts: Vec<Conflict>,
}

impl Merging<'_> {
    fn data(&mut self, at: &str, sides: Sides<'_>) -> Option<Value> {
        match sides {
            [_, Some(Value::Object(_)), Some(Value::Object(_))] => {
                Some(self.members(at, sides, |merging, at, _, sides| merging.data(at, sides)))
            }
            _ if is_contested(sides)
                && let Some(lists) = lists(sides)
                && is_in_place(lists) =>
            {
                Some(self.by_position(at, lists, Self::data))
            }
            _ => self.whole(at, sides),
        }
    }

    /// The side that changed, or if both did, the one that is chosen.
    fn whole(&mut self, at: &str, sides @ [base, mine, theirs]: Sides<'_>) -> Option<Value> {
        let is_mine = match is_contested(sides) {
            true => self.settle(at, mine, theirs, None) == Side::Mine,
            false => mine != base,
        };
        if is_mine { mine } else { theirs }.cloned()
    }

    fn settle(
        &mut self,
        at: &str,
        mine: Option<&Value>,
        theirs: Option<&Value>,
        cause: Option<&'static str>,
    ) -> Side {
        let (mine, theirs) = (mine.cloned(), theirs.cloned());
        self.conflicts.push(Conflict { pointer: at.to_owned(), mine, theirs, cause });
        (self.choose)(at)
    }

    /// Merges objects, with `each` for the pointer, name and values of a member.
    fn members(
        &mut self,
        at: &str,
        sides: Sides<'_>,
        each: impl Fn(&mut Self, &str, &str, Sides<'_>) -> Option<Value>,
    ) -> Value {
        let none = Map::new();
        let [base, mine, theirs] = sides.map(|it| it.and_then(Value::as_object).unwrap_or(&none));
        let kept = base.keys().filter(|key| mine.contains_key(*key));
        let i_kept_order = kept.eq(mine.keys().filter(|key| base.contains_key(*key)));
        let (first, second) = if i_kept_order { (theirs, mine) } else { (mine, theirs) };
        let keys = first.keys().chain(second.keys().filter(|key| !first.contains_key(*key)));
        let member = |key: &String| {
            let values = [base, mine, theirs].map(|side| side.get(key));
            Some((key.clone(), each(self, &pointer::join(at, key), key, values)?))
        };
        keys.filter_map(member).collect::<Map<_, _>>().into()
    }

    /// Merges lists that are [in place](is_in_place). What both appended is kept, theirs first.
    fn by_position(
        &mut self,
        at: &str,
        lists @ [base, mine, theirs]: [&[Value]; 3],
        each: fn(&mut Self, &str, Sides<'_>) -> Option<Value>,
    ) -> Value {
        let item = |index| each(self, &format!("{at}/{index}"), lists.map(|list| list.get(index)));
        let mut items: Vec<Value> = (0..base.len()).filter_map(item).collect();
        let (mine, theirs) = (&mine[base.len()..], &theirs[base.len()..]);
        items.extend(theirs.iter().chain(mine.iter().filter(|it| !theirs.contains(it))).cloned());
        items.into()
    }
}

fn is_contested([base, mine, theirs]: Sides<'_>) -> bool {
    mine != base && theirs != base && mine != theirs
}

fn lists([base, mine, theirs]: Sides<'_>) -> Option<[&[Value]; 3]> {
    Some([base?.as_array()?, mine?.as_array()?, theirs?.as_array()?])
}

/// Whether both sides only changed items and appended, so that a position means one item to all.
fn is_in_place([base, mine, theirs]: [&[Value]; 3]) -> bool {
    [mine, theirs].into_iter().all(|side| {
        let has_shifted =
            |(old, new): (&Value, &Value)| old != new && (base.contains(new) || side.contains(old));
        side.len() >= base.len() && !base.iter().zip(side).any(has_shifted)
    })
}
