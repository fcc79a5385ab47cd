//! Tells maps, whose keys are data, from records, whose keys are the names of fields.

use std::cmp::Reverse;

use ahash::AHashMap;

use super::objects::{Objects, looks_like_data};
use super::shape::{Shape, Type};
use super::strings::Format;

/// Folds the keys of every map under `shape`, outermost first: joining the values of one map can
/// reveal another inside them.
pub fn settle(shape: &mut Shape) {
    if let Some(objects) = &mut shape.objects {
        fold_data_keys(objects);
    }
    shape.children_mut().for_each(settle);
}

fn fold_data_keys(objects: &mut Objects) {
    let total = objects.count;
    let usual = |shape: &Shape| shape.count() * 2 >= total;
    let (all, data) = (Keys::new(objects, |_| true), Keys::new(objects, looks_like_data));
    if all.is_vocabulary() {
        let kind = all.kind;
        objects.fold(|_, shape| !usual(shape) || shape.only_type() == kind);
    } else if objects.rest.is_some() || (data.len() * 2 >= all.len() && data.are_data()) {
        let kind = objects.rest.as_ref().map_or(data.kind, Shape::only_type);
        objects.fold(|key, shape| {
            looks_like_data(key) || (!usual(shape) && shape.only_type() == kind)
        });
    }
}

/// Some of the keys of an object.
struct Keys<'a> {
    objects: &'a Objects,
    fields: Vec<(&'a str, &'a Shape)>,
    /// The commonest type of their values.
    kind: Option<Type>,
}

impl<'a> Keys<'a> {
    fn new(objects: &'a Objects, chosen: fn(&str) -> bool) -> Self {
        let fields = objects.fields.iter().map(|(key, shape)| (&**key, shape));
        let fields: Vec<_> = fields.filter(|(key, _)| chosen(key)).collect();
        let mut tally = [Type::Object, Type::Array, Type::String, Type::Number, Type::Boolean]
            .map(|kind| (fields.iter().filter(|it| it.1.only_type() == Some(kind)).count(), kind));
        tally.sort_by_key(|(count, _)| Reverse(*count));
        Self { objects, fields, kind: (tally[0].0 > 0).then_some(tally[0].1) }
    }

    fn len(&self) -> usize {
        self.fields.len()
    }

    fn share(&self, holds: impl Fn(&Shape) -> bool) -> f64 {
        self.fields.iter().filter(|(_, shape)| holds(shape)).count() as f64 / self.len() as f64
    }

    fn alike(&self) -> f64 {
        self.share(|shape| shape.only_type() == self.kind || shape.count() == shape.nulls)
    }

    fn mean_presence(&self) -> f64 {
        let presences = self.fields.iter().map(|(_, shape)| self.objects.presence(shape));
        presences.sum::<f64>() / self.len() as f64
    }

    fn all_present_below(&self, limit: f64) -> bool {
        self.fields.iter().all(|(_, shape)| self.objects.presence(shape) < limit)
    }

    /// For keys with digits or paths in them: `sku-7` is data, but `line1` and `line2` are not.
    fn are_data(&self) -> bool {
        let identifies =
            |key: &str| key.bytes().all(|it| it.is_ascii_digit()) || Format::of(key).is_some();
        let varying = self.mean_presence() < 1.0;
        if self.len() >= if varying { 2 } else { 3 }
            && self.fields.iter().all(|it| identifies(it.0))
        {
            return true;
        }
        let scattered = (self.len() >= 4 && self.all_present_below(0.5))
            || (self.len() >= 12 && self.mean_presence() < 0.5);
        (scattered && self.alike() >= 0.9)
            || (self.len() >= 64 && self.alike() >= 0.9)
            || (self.len() >= 32 && self.all_present_below(0.1))
    }

    /// For keys that are plain words, such as languages or user names: very many rare ones, or
    /// fewer with one kind of value.
    fn is_vocabulary(&self) -> bool {
        if self.len() >= 200 && self.mean_presence() < 0.05 {
            return true;
        }
        if self.len() < 12 || self.alike() < 0.9 {
            return false;
        }
        let (resembling, identical) = self.resemblance();
        // Many keys that came only once mean that the next document brings new ones.
        let growing = self.share(|shape| shape.count() == 1) >= 0.4 && self.mean_presence() < 0.25;
        let scattered = self.len() >= 24
            && self.alike() == 1.0
            && self.mean_presence() <= 0.15
            && self.all_present_below(0.9);
        (resembling && (growing || scattered)) || (identical && self.len() >= 16)
    }

    /// Whether the values that are objects mostly share a field, and whether they share all.
    /// The sections of a configuration do neither.
    fn resemblance(&self) -> (bool, bool) {
        if self.kind != Some(Type::Object) {
            return (true, false);
        }
        let mut holders = AHashMap::new();
        let inner = self.fields.iter().filter_map(|(_, shape)| shape.objects.as_ref());
        for key in inner.flat_map(|objects| objects.fields.keys()) {
            *holders.entry(key).or_insert(0) += 1;
        }
        let most = holders.values().max().is_none_or(|most| most * 2 >= self.len());
        (most, !holders.is_empty() && holders.values().all(|count| *count == self.len()))
    }
}
