//! What planning found that is allowed, but that the user should know.

use std::collections::{BTreeMap, HashSet};

use faultgap_settings::Problem;

/// A sweep can give each of its cells a note of its own about one key.
const MOST_FOR_ONE_KEY: usize = 20;

/// Each distinct note. Those past the limit for their key are counted.
pub fn select(notes: Vec<Problem>) -> Vec<Problem> {
    let (mut seen, mut counts, mut shown) = (HashSet::new(), BTreeMap::new(), Vec::new());
    for note in notes.into_iter().filter(|note| seen.insert(note.to_string())) {
        let count: &mut usize = counts.entry(note.key()).or_default();
        *count += 1;
        shown.extend((*count <= MOST_FOR_ONE_KEY).then_some(note));
    }
    for (key, count) in counts.into_iter().filter(|(_, count)| *count > MOST_FOR_ONE_KEY) {
        shown.push(Problem::at(
            &key,
            format!("notes on this key that are not shown: {}", count - MOST_FOR_ONE_KEY),
        ));
    }
    shown
}
