//! The checks of listed values, numbers and strings.

use docschema_json::{Decimal, Node, compare_numbers};

use super::Evaluator;
use crate::layout::{CodedFormat, Keyword};
use crate::plan::search;
use crate::{Plan, calendar, text};

#[inline(always)]
pub fn is_listed(plan: &Plan, at: u32, value: Node<'_>) -> bool {
    let [first, count, table] = *plan.record(at);
    let is_it = |index: u32| value.equals(plan.constant(index));
    match table {
        0 => plan.constants_from(first, count).any(is_it),
        _ => search(plan.list(table), value.digest(0) as usize, |it| {
            is_it(first.wrapping_add(it)).then_some(())
        })
        .is_some(),
    }
}

/// Whether `number` keeps a bound, or is a multiple of `limit`.
pub fn keeps(keyword: Keyword, limit: &str, number: &str) -> bool {
    if keyword == Keyword::MultipleOf {
        return Decimal::new(number).is_multiple_of(&Decimal::new(limit));
    }
    let order = compare_numbers(number, limit);
    match keyword {
        Keyword::Minimum => order.is_ge(),
        Keyword::Maximum => order.is_le(),
        Keyword::ExclusiveMinimum => order.is_gt(),
        _ => order.is_lt(),
    }
}

/// Whether `string` has at least that many characters, each of which takes one to four bytes.
#[inline]
pub fn has_length(string: &str, least: u32) -> bool {
    let least = least as usize;
    string.len() >= least
        && (string.len().div_ceil(4) >= least || text::character_count(string) >= least)
}

impl Evaluator<'_> {
    pub fn has_format(&mut self, at: u32, string: &str) -> bool {
        let ([_, check], bytes) = (*self.plan.record(at), string.as_bytes());
        match check {
            _ if check == CodedFormat::Regex as u32 => (self.plan.is_regex)(string),
            _ if check == CodedFormat::Date as u32 => calendar::date(bytes).is_some(),
            _ if check == CodedFormat::Time as u32 => calendar::time(bytes).is_some(),
            _ if check == CodedFormat::DateTime as u32 => calendar::date_time(bytes).is_some(),
            program => self.matcher.matches(self.plan, program, string),
        }
    }
}
