//! A hash table from numbers to numbers, a twentieth of the size of the standard one's code.

use alloc::vec::Vec;

#[derive(Default)]
pub struct Table {
    /// Keys with their values, by open addressing. The value 0 marks a free slot.
    slots: Vec<(u64, u32)>,
    used: usize,
}

impl Table {
    /// The value under `key`, which is 0 until it is set.
    pub fn entry(&mut self, key: u64) -> &mut u32 {
        if 2 * self.used >= self.slots.len() {
            let larger = alloc::vec![(0, 0); (2 * self.slots.len()).max(16)];
            self.used = 0;
            for (key, value) in &core::mem::replace(&mut self.slots, larger) {
                if *value != 0 {
                    *self.entry(*key) = *value;
                }
            }
        }
        let at = self.slot_of(key);
        let slot = &mut self.slots[at];
        self.used += usize::from(slot.1 == 0);
        slot.0 = key;
        &mut slot.1
    }

    /// The value under `key`, or 0.
    pub fn get(&self, key: u64) -> u32 {
        self.slots.get(self.slot_of(key)).map_or(0, |slot| slot.1)
    }

    /// Whether `key` is met for the first time.
    pub fn is_new(&mut self, key: u64) -> bool {
        core::mem::replace(self.entry(key), 1) == 0
    }

    /// At least the number of values that are set.
    pub fn used(&self) -> usize {
        self.used
    }

    fn slot_of(&self, key: u64) -> usize {
        let mask = self.slots.len().wrapping_sub(1);
        let mut at = crate::equality::mix(0, key) as usize & mask;
        while self.slots.get(at).is_some_and(|slot| slot.1 != 0 && slot.0 != key) {
            at = (at + 1) & mask;
        }
        at
    }
}
