//! The first few different values of a place, and how often each came.

const MAX_VALUES: usize = 16;
const MAX_BYTES: usize = 200;

#[derive(Debug, Clone, Default)]
pub struct Values {
    seen: Vec<Seen>,
    /// Whether there were others. The counts mean nothing then.
    pub partial: bool,
}

#[derive(Debug, Clone)]
struct Seen {
    glimpse: u32,
    text: Box<str>,
    count: u64,
}

impl Values {
    /// Returns whether it is known to have come before.
    #[inline]
    pub fn add(&mut self, text: &str, count: u64) -> bool {
        !(self.partial && self.seen.len() == MAX_VALUES) && self.record(text, count)
    }

    fn record(&mut self, text: &str, count: u64) -> bool {
        let glimpse = glimpse(text.as_bytes());
        let same = |seen: &&mut Seen| seen.glimpse == glimpse && *seen.text == *text;
        if let Some(seen) = self.seen.iter_mut().find(same) {
            seen.count += count;
            return true;
        }
        if self.seen.len() < MAX_VALUES && text.len() <= MAX_BYTES {
            self.seen.push(Seen { glimpse, text: text.into(), count });
        } else {
            self.partial = true;
        }
        false
    }

    pub fn merge(&mut self, later: &Self) {
        for (text, count) in later.iter() {
            self.add(text, count);
        }
        self.partial |= later.partial;
    }

    pub fn remove(&mut self, text: &str) {
        self.seen.retain(|seen| *seen.text != *text);
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, u64)> {
        self.seen.iter().map(|seen| (&*seen.text, seen.count))
    }

    pub fn texts(&self) -> impl ExactSizeIterator<Item = &str> {
        self.iter().map(|(text, _)| text)
    }
}

/// Tells most different texts apart without a call to compare them.
#[inline]
fn glimpse(bytes: &[u8]) -> u32 {
    let Some(last) = bytes.len().checked_sub(1) else { return 0 };
    u32::from_le_bytes([last as u8, bytes[0], bytes[last / 2], bytes[last]])
}
