//! Lists the types that a document's JSON does not show.

use docschema_core::json::pointer;
use docschema_core::schema::bson::{Type, Types};
use mongodb::bson::{RawBsonRef, RawDocument};

pub fn of(document: &RawDocument) -> Types {
    let mut types = Types::default();
    gather(document.into(), &mut String::new(), &mut types);
    types
}

fn gather(value: RawBsonRef<'_>, place: &mut String, types: &mut Types) {
    let mut inside = |name: &str, child: RawBsonRef<'_>| {
        let (length, own) = (place.len(), hidden(child));
        if own.is_some() || matches!(child, RawBsonRef::Document(_) | RawBsonRef::Array(_)) {
            pointer::push(place, name);
            types.0.extend(own.map(|own| (place.clone(), own)));
            gather(child, place, types);
            place.truncate(length);
        }
    };
    match value {
        RawBsonRef::Document(members) => {
            members.iter().flatten().for_each(|(name, it)| inside(name.as_str(), it));
        }
        RawBsonRef::Array(items) => (items.into_iter().flatten().enumerate())
            .for_each(|(index, it)| inside(itoa::Buffer::new().format(index), it)),
        _ => {}
    }
}

/// The type of a value whose JSON alone would be stored as another.
pub fn hidden(value: RawBsonRef<'_>) -> Option<Type> {
    use RawBsonRef::*;
    match value {
        String(_) | Int32(_) | Boolean(_) | Null | Document(_) | Array(_) => None,
        Int64(number) => i32::try_from(number).is_ok().then_some(Type::Long),
        Double(number) => (!number.is_finite()).then_some(Type::Double),
        Decimal128(_) => Some(Type::Decimal),
        ObjectId(_) => Some(Type::ObjectId),
        DateTime(_) => Some(Type::Date),
        Symbol(_) => Some(Type::Symbol),
        Binary(binary) => Some(Type::BinData(binary.subtype.into())),
        _ => Some(Type::Wrapped),
    }
}
