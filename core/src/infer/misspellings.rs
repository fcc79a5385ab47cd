//! Finds the names and texts that are rare, and look like slips for common ones.

use super::shape::Shape;
use super::variants::{Aspect, Variant, is_stray};
use crate::field::{FieldPath, is_misspelling};

/// Lists those of one place and, where documents are `typed`, keeps them out of the schema.
pub(super) fn settle(
    shape: &mut Shape,
    path: &FieldPath,
    is_typed: bool,
    found: &mut Vec<Variant>,
) {
    let mut list = |aspect, both| found.push(Variant::new(aspect, path, both, !is_typed));
    let (mut texts, mut names) = (Vec::new(), Vec::new());

    let values = &shape.strings.values;
    for (text, count) in values.iter().filter(|_| !values.partial) {
        let is_meant = |(other, usual): &(&str, u64)| {
            is_stray(count, *usual) && text.trim().eq_ignore_ascii_case(other)
        };
        if let Some(usual) = values.iter().find(is_meant) {
            list(Aspect::Value, [(text, count), usual]);
            texts.push(text.to_owned());
        }
    }
    if let Some(objects) = &shape.objects {
        let fields = Vec::from_iter(objects.fields.iter().map(|(name, it)| (&**name, it.count())));
        for &(name, count) in &fields {
            // An object that has both has two fields.
            let is_meant = |(other, usual): &&(&str, u64)| {
                is_stray(count, *usual)
                    && count + usual <= objects.count
                    && is_misspelling(name, other)
            };
            if let Some(&usual) = fields.iter().find(is_meant) {
                list(Aspect::Name, [(name, count), usual]);
                names.push((name.to_owned(), usual.0.to_owned()));
            }
        }
    }
    if !is_typed {
        return;
    }
    texts.iter().for_each(|text| shape.strings.values.remove(text));
    let Some(objects) = &mut shape.objects else { return };
    for (name, meant) in names {
        let count = objects.fields.shift_remove(&*name).map_or(0, |it| it.count());
        // So the field is required if it would be without the slips.
        objects.fields.get_mut(&*meant).into_iter().for_each(|field| field.left_out += count);
    }
}
