//! Lays out the references between schemas, each schema to the left of those it refers to.

use indexmap::{IndexMap, IndexSet};

use crate::analysis::Reference;

/// In pixels, as in web/style/charts.css.
const WIDTH: usize = 220;
const ROW: usize = 30;
const COLUMN_GAP: usize = 90;
const ROW_GAP: usize = 20;
/// Room for a curve that leaves a box and turns back.
const LOOP: usize = 48;
/// Between the lines that pass above the boxes.
const LANE: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagram {
    pub boxes: Vec<SchemaBox>,
    /// For each reference, an SVG path from its field to the name of its target.
    pub curves: Vec<String>,
    pub width: usize,
    pub height: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SchemaBox {
    pub name: String,
    /// One row each, beneath the name.
    pub fields: IndexSet<String>,
    pub x: usize,
    pub y: usize,
}

pub fn lay_out(references: &[Reference]) -> Diagram {
    let mut boxes: IndexMap<&str, SchemaBox> = IndexMap::new();
    for Reference { schema, field, target } in references {
        boxes.entry(schema).or_default().fields.insert(field.clone());
        boxes.entry(target).or_default();
    }
    let mut depths = IndexMap::new();
    let deepest = boxes.keys().map(|name| depth(name, references, &mut depths)).max().unwrap_or(0);
    let column = |name: &str| deepest - depths[name].unwrap_or(0);
    // Any other line would run behind the boxes in between.
    let is_direct =
        |it: &Reference| matches!(column(&it.target).checked_sub(column(&it.schema)), Some(0 | 1));
    let lanes = references.iter().filter(|it| !is_direct(it)).count();
    let mut heights = vec![if lanes == 0 { 0 } else { (lanes + 1) * LANE }; deepest + 1];
    for (name, placed) in &mut boxes {
        let column = column(name);
        placed.name = (*name).to_owned();
        (placed.x, placed.y) = (column * (WIDTH + COLUMN_GAP), heights[column]);
        heights[column] += (placed.fields.len() + 1) * ROW + ROW_GAP;
    }
    let mut lanes = 0..;
    let curves = references.iter().map(|it| {
        let lane = if is_direct(it) { None } else { lanes.next() };
        curve(&boxes[&*it.schema], &it.field, &boxes[&*it.target], lane)
    });
    Diagram {
        curves: curves.collect(),
        width: deepest * (WIDTH + COLUMN_GAP) + WIDTH + LOOP,
        height: heights.into_iter().max().unwrap_or(0).saturating_sub(ROW_GAP),
        boxes: boxes.into_values().collect(),
    }
}

/// The longest chain of references from `name`. One that closes a cycle does not count.
fn depth<'a>(
    name: &'a str,
    references: &'a [Reference],
    known: &mut IndexMap<&'a str, Option<usize>>,
) -> usize {
    if let Some(depth) = known.get(name) {
        return depth.unwrap_or(0);
    }
    known.insert(name, None);
    let mut longest = 0;
    for Reference { target, .. } in references.iter().filter(|it| it.schema == name) {
        if known.get(&**target) != Some(&None) {
            longest = longest.max(1 + depth(target, references, known));
        }
    }
    known.insert(name, Some(longest));
    longest
}

fn curve(from: &SchemaBox, field: &str, to: &SchemaBox, lane: Option<usize>) -> String {
    let row = from.fields.get_index_of(field).unwrap_or(0) + 1;
    let (x, y, end_y) = (from.x + WIDTH, from.y + row * ROW + ROW / 2, to.y + ROW / 2);
    if let Some(lane) = lane {
        let (top, clearance) = (lane * LANE + 1, (lane % 4 + 2) * LANE);
        let (down, end_x) = match to.x > from.x {
            true => (to.x - clearance, to.x),
            false => (to.x + WIDTH + clearance, to.x + WIDTH),
        };
        return format!("M{x} {y}H{}V{top}H{down}V{end_y}H{end_x}", x + clearance);
    }
    let (out, back, end_x) = match to.x > from.x {
        true => (x + COLUMN_GAP / 2, to.x - COLUMN_GAP / 2, to.x),
        false => (x + LOOP, to.x + WIDTH + LOOP, to.x + WIDTH),
    };
    format!("M{x} {y}C{out} {y} {back} {end_y} {end_x} {end_y}")
}
