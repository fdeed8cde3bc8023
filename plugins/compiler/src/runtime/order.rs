//! The order in which a loop visits a table. Luau leaves that open, and its own order depends on how the table grew. So
//! the host has its machine follow this one, which compiled code can follow too.

use std::cmp::Ordering;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Key<'a> {
    Number(f64),
    Text(&'a [u8]),
    Flag(bool),
    /// A table or a function. A loop over such keys is an error.
    Other,
}

/// First come the keys from 1 up to the first gap, as Luau promises. The rest follow from the least.
pub fn sort_for_loop<'a, T>(entries: &mut [T], key: impl Fn(&T) -> Key<'a>) {
    let ascending = |a: &T, b: &T| key(a).partial_cmp(&key(b)).unwrap_or(Ordering::Equal);
    entries.sort_unstable_by(ascending);
    let mut leading = 0;
    for place in 0..entries.len() {
        if key(&entries[place]) == Key::Number((leading + 1) as f64) {
            entries.swap(leading, place);
            leading += 1;
        }
    }
    if leading > 0 {
        entries[leading..].sort_unstable_by(ascending);
    }
}
