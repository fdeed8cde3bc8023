//! The numbered entries of the tables that compiled code makes.
//!
//! A table has a list, for the keys from 1 up with no gap, which compiled code reads and extends by itself. Any other
//! number is a key of its map, a hash table that only this file knows. Named fields follow the header.

use super::{
    END, FUEL, JOURNAL, MARK, NOTED, SPARE_NOTES, TOP, WORDS, Words,
    order::{Key, sort_for_loop},
};

/// The words of a table's header. `ITEMS` and `MAP` are addresses. A table has no map until it needs one.
pub const LENGTH: usize = 0;
pub const CAPACITY: usize = 1;
pub const ITEMS: usize = 2;
pub const MAP: usize = 3;
/// The room that the machine would have made for items, times 2^32, and for other keys. It is negative if more than
/// that and the arrival of the keys decides where the machine has them.
pub const ROOM: usize = 4;
/// It changes when a key is added, but for an item that is appended inline to a table that never loses a key.
pub const STAMP: usize = 5;
pub const HEADER: usize = 6;

/// The words of a map, before its slots: how many are not empty, how many there are, and how many have a key now.
const USED: usize = 0;
const SLOTS: usize = 1;
pub const KEYS: usize = 2;
const MAP_HEADER: usize = 3;

/// The words of a slot, before its value. `ARRIVAL` counts the keys that the table got before this one.
const STATE: usize = 0;
const KEY: usize = 1;
const ARRIVAL: usize = 2;
const SLOT_HEADER: usize = 3;

const EMPTY: usize = 0;
const LIVE: usize = 1;
const REMOVED: usize = 2;

/// The words of a loop's list, before its keys.
pub const COUNT: usize = 0;
pub const STAMP_THEN: usize = 1;
pub const LIST_HEADER: usize = 2;

/// What [`Table::list_keys`] is asked for: all keys in a loop's order or in any, or those that `ipairs` visits.
pub const IN_ORDER: i64 = 0;
pub const ANY_ORDER: i64 = 1;
pub const LEADING: i64 = 2;

/// At least what the machine counts for touching an entry.
const STEPS_PER_ENTRY: i64 = 4;

pub struct Table<'a> {
    pub words: &'a mut Words,
    pub address: usize,
    /// Of a value, in words. It is 0 for a table that has only fields, and so no header.
    pub width: usize,
}

impl Table<'_> {
    fn read(&self, address: usize) -> usize {
        self.words[address % WORDS] as usize
    }

    /// If the journal is full, this uses up the fuel instead.
    #[inline]
    fn write(&mut self, address: usize, word: usize) {
        if address < self.read(MARK) {
            let note = self.read(NOTED);
            if note >= JOURNAL.end - SPARE_NOTES {
                self.words[FUEL] = 0;
                return;
            }
            (self.words[note], self.words[note + 1]) = (address as i64, self.words[address % WORDS]);
            self.words[NOTED] += 2;
        }
        self.words[address % WORDS] = word as i64;
    }

    fn header(&self, word: usize) -> usize {
        self.read(self.address + word)
    }

    /// Also pays for the work of filling the words.
    fn allocate(&mut self, words: usize) -> Option<usize> {
        let address = self.read(TOP);
        self.words[TOP] += words as i64;
        (address + words <= self.read(END)).then_some(address).filter(|_| self.pay(words).is_some())
    }

    pub fn pay(&mut self, entries: usize) -> Option<()> {
        self.words[FUEL] -= entries as i64 * STEPS_PER_ENTRY;
        (self.words[FUEL] > 0).then_some(())
    }

    fn copy(&mut self, from: usize, to: usize, words: usize) {
        (0..words).for_each(|word| self.write(to + word, self.read(from + word)));
    }

    fn item(&self, index: usize) -> usize {
        self.header(ITEMS) + index * self.width
    }

    /// The key's place in the list, from 0, if it is a whole number from 1 to `most`.
    fn index(key: f64, most: usize) -> Option<usize> {
        (f64::from(key as i32) == key)
            .then(|| (key as i32 as usize).wrapping_sub(1))
            .filter(|&index| index < most)
    }

    fn slots(&self) -> impl Iterator<Item = usize> + use<> {
        let (map, stride) = (self.header(MAP), SLOT_HEADER + self.width);
        let count = if map == 0 { 0 } else { self.read(map + SLOTS) };
        (0..count).map(move |slot| map + MAP_HEADER + slot * stride)
    }

    /// The slot that has had `key`, or else the empty one where it belongs.
    #[inline]
    fn slot(&self, key: f64) -> Option<usize> {
        let map = Some(self.header(MAP)).filter(|&map| map != 0)?;
        // Most keys are small whole numbers, which then have a slot each. The bits of a fraction or a large one spread it.
        let (slots, whole) = (self.read(map + SLOTS), key as i32);
        let rest =
            if f64::from(whole) == key { whole as u64 >> slots.trailing_zeros() } else { key.to_bits() };
        let first = (whole as usize)
            .wrapping_add(((rest ^ rest >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize);
        let place = |tried: usize| first.wrapping_add(tried * (tried + 1) / 2) & (slots - 1);
        let mut tried = (0..slots).map(|tried| map + MAP_HEADER + place(tried) * (SLOT_HEADER + self.width));
        tried.find(|slot| self.read(slot + STATE) == EMPTY || self.key_in(*slot) == key)
    }

    fn key_in(&self, slot: usize) -> f64 {
        f64::from_bits(self.read(slot + KEY) as u64)
    }

    fn keys_of_map(&self) -> impl Iterator<Item = (usize, f64)> {
        let live = self.slots().filter(|slot| self.read(slot + STATE) == LIVE);
        live.map(|slot| (self.read(slot + ARRIVAL), self.key_in(slot)))
    }

    /// One of the words of the map, or 0 without one.
    fn of_map(&self, word: usize) -> usize {
        if self.header(MAP) == 0 { 0 } else { self.read(self.header(MAP) + word) }
    }

    /// The address of the key's value.
    #[inline]
    pub fn find(&self, key: f64) -> Option<usize> {
        match Self::index(key, self.header(LENGTH)) {
            Some(index) => Some(self.item(index)),
            None => {
                self.slot(key).filter(|slot| self.read(slot + STATE) == LIVE).map(|slot| slot + SLOT_HEADER)
            }
        }
    }

    /// Adds the key if it is new. The caller writes its value.
    pub fn place(&mut self, key: f64) -> Option<usize> {
        let length = self.header(LENGTH);
        if let Some(address) = self.find(key) {
            return Some(address);
        }
        self.write(self.address + STAMP, self.header(STAMP).wrapping_add(1));
        if key != f64::from(length as i32 + 1) {
            return self.place_in_map(key);
        }
        if length == self.header(CAPACITY) {
            let (capacity, items) = (2 * length + 8, self.header(ITEMS));
            let larger = self.allocate(capacity * self.width)?;
            self.copy(items, larger, length * self.width);
            self.write(self.address + ITEMS, larger);
            self.write(self.address + CAPACITY, capacity);
        }
        self.write(self.address + LENGTH, length + 1);
        Some(self.item(length))
    }

    fn place_in_map(&mut self, key: f64) -> Option<usize> {
        if key.is_nan() {
            return None;
        }
        if 2 * self.of_map(USED) >= self.of_map(SLOTS) {
            self.renew_map()?;
        }
        let (slot, map, used) = (self.slot(key)?, self.header(MAP), self.of_map(USED));
        self.write(map + USED, used + usize::from(self.read(slot + STATE) == EMPTY));
        self.write(map + KEYS, self.of_map(KEYS) + 1);
        self.write(slot + STATE, LIVE);
        self.write(slot + KEY, key.to_bits() as usize);
        self.write(slot + ARRIVAL, used + self.header(LENGTH));
        Some(slot + SLOT_HEADER)
    }

    /// Makes room for as many keys again, and forgets those that were removed.
    fn renew_map(&mut self) -> Option<()> {
        let (old, keys, stride) = (self.slots(), self.of_map(KEYS), SLOT_HEADER + self.width);
        let slots = (4 * keys).next_power_of_two().max(8);
        let map = self.allocate(MAP_HEADER + slots * stride)?;
        self.write(self.address + MAP, map);
        // These words are new, so they need no notes.
        self.words[map..][..MAP_HEADER + slots * stride].fill(EMPTY as i64);
        [(USED, keys), (SLOTS, slots), (KEYS, keys)]
            .into_iter()
            .for_each(|(word, count)| self.write(map + word, count));
        for slot in old {
            if self.read(slot + STATE) == LIVE {
                self.copy(slot, self.slot(self.key_in(slot))?, stride);
            }
        }
        Some(())
    }

    /// The items after a gap move to the map.
    pub fn remove(&mut self, key: f64) -> Option<()> {
        let length = self.header(LENGTH);
        if self.header(ROOM) != usize::MAX {
            self.write(self.address + ROOM, usize::MAX);
        }
        if let Some(index) = Self::index(key, length) {
            self.write(self.address + LENGTH, index);
            for later in index + 1..length {
                let value = self.place_in_map((later + 1) as f64)?;
                self.copy(self.item(later), value, self.width);
            }
        } else if let Some(value) = self.find(key) {
            self.write(value - SLOT_HEADER + STATE, REMOVED);
            self.write(self.header(MAP) + KEYS, self.of_map(KEYS) - 1);
        }
        (!key.is_nan()).then_some(())
    }

    /// It keeps its room, as the machine's table does.
    pub fn clear(&mut self) -> Option<()> {
        self.write(self.address + ROOM, usize::MAX);
        self.write(self.address + LENGTH, 0);
        self.write(self.address + STAMP, self.header(STAMP).wrapping_add(1));
        if self.of_map(USED) > 0 {
            self.slots().for_each(|slot| self.write(slot + STATE, EMPTY));
            [USED, KEYS].into_iter().for_each(|word| self.write(self.header(MAP) + word, 0));
        }
        self.pay(self.header(CAPACITY) + self.of_map(SLOTS))
    }

    /// How many keys there are from 1 up to the first gap.
    fn leading(&mut self) -> Option<usize> {
        self.pay(self.of_map(SLOTS))?;
        (self.header(LENGTH)..).find(|&count| self.find((count + 1) as f64).is_none())
    }

    /// `None` if there is a gap, since Luau may then give either end of it.
    pub fn length(&mut self) -> Option<usize> {
        let length = self.leading()?;
        self.keys_of_map().all(|(_, key)| key <= length as f64 || key.fract() != 0.0).then_some(length)
    }

    /// Writes down the keys that a loop will visit, and gives the address of that list.
    pub fn list_keys(&mut self, request: i64) -> Option<usize> {
        let listed = if request == LEADING { self.leading()? } else { self.header(LENGTH) };
        let others = if request == LEADING { 0 } else { self.of_map(KEYS) };
        let list = self.allocate(LIST_HEADER + listed + others)?;
        (self.words[list + COUNT], self.words[list + STAMP_THEN]) =
            ((listed + others) as i64, self.header(STAMP) as i64);
        let mut end = list + LIST_HEADER;
        for key in 1..=listed {
            (self.words[end], end) = ((key as f64).to_bits() as i64, end + 1);
        }
        for slot in self.slots().filter(|_| others > 0) {
            if self.read(slot + STATE) == LIVE {
                (self.words[end], end) = (self.read(slot + KEY) as i64, end + 1);
            }
        }
        debug_assert_eq!(end, list + LIST_HEADER + listed + others);
        if request == IN_ORDER && others > 0 {
            sort_for_loop(&mut self.words[list + LIST_HEADER..end], |&bits| {
                Key::Number(f64::from_bits(bits as u64))
            });
        }
        Some(list)
    }

    /// The keys in the order in which they came, if none was ever removed.
    fn arrivals(&self) -> Vec<f64> {
        let mut keys = vec![None; self.header(LENGTH) + self.of_map(USED)];
        self.keys_of_map().for_each(|(arrival, key)| {
            keys.get_mut(arrival).into_iter().for_each(|place| *place = Some(key))
        });
        let mut listed = (1u32..).map(f64::from);
        keys.into_iter().filter_map(|key| key.or_else(|| listed.next())).collect()
    }

    /// Each key with the address of its value, in the order of their arrival if that is known.
    pub fn entries(&self) -> Vec<(f64, usize)> {
        let listed = (1..=self.header(LENGTH)).map(|key| key as f64);
        let keys = match self.header(ROOM) as i64 {
            0.. => self.arrivals(),
            _ => listed.chain(self.keys_of_map().map(|(_, key)| key)).collect(),
        };
        keys.into_iter().filter_map(|key| Some((key, self.find(key)?))).collect()
    }

    /// Copies the table, whose header and fields are `words` long, to the top of the heap.
    pub fn copy_to_top(&mut self, words: usize) -> Option<usize> {
        let has_header = self.width > 0;
        self.address = self.duplicate(self.address, words)?;
        if has_header {
            // A copy is often made in order to add to it.
            let capacity = self.header(LENGTH) + 1;
            let items = self.allocate(capacity * self.width)?;
            self.copy(self.header(ITEMS), items, self.header(LENGTH) * self.width);
            self.write(self.address + ITEMS, items);
            self.write(self.address + CAPACITY, capacity);
        }
        if has_header && self.header(MAP) != 0 {
            let map = self
                .duplicate(self.header(MAP), MAP_HEADER + self.of_map(SLOTS) * (SLOT_HEADER + self.width))?;
            self.write(self.address + MAP, map);
        }
        Some(self.address)
    }

    fn duplicate(&mut self, from: usize, words: usize) -> Option<usize> {
        self.allocate(words).inspect(|&to| self.copy(from, to, words))
    }
}
