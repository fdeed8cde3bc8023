//! Numbers the nodes of a file in the order met, and then in the order of their ids.

use std::{borrow::Cow, collections::hash_map::Entry};

use faultgap_settings::Problem;
use foldhash::HashMap;

use super::wording::excerpt;
use crate::{Names, names::word_order};

/// A node's number in the order in which the file first names the nodes.
pub(super) type FileIndex = u32;

const UNSEEN: FileIndex = FileIndex::MAX;

pub(super) struct Ids<'a> {
    pub count: u32,
    /// Most ids are small numbers, which need no hashing.
    small: Vec<FileIndex>,
    small_bound: usize,
    others: HashMap<Cow<'a, str>, FileIndex>,
}

impl<'a> Ids<'a> {
    /// Numbers below `small_bound` get a place in a table.
    pub fn new(small_bound: usize) -> Self {
        Self { count: 0, small: Vec::new(), small_bound, others: HashMap::default() }
    }

    /// The node with this id, which is added if it is new.
    #[inline]
    pub fn node(&mut self, id: Cow<'a, str>) -> Result<FileIndex, Problem> {
        let slot = match plain_number(&id).and_then(|number| usize::try_from(number).ok()) {
            Some(number) if number < self.small_bound => {
                if number >= self.small.len() {
                    self.small.resize(number + 1, UNSEEN);
                }
                &mut self.small[number]
            }
            _ if id.is_empty() => return Err(Problem::new("a node's id is empty")),
            _ => match self.others.entry(id) {
                Entry::Occupied(known) => known.into_mut(),
                // Ids that differ only in undecodable bytes would become one node.
                Entry::Vacant(new) if new.key().contains(char::REPLACEMENT_CHARACTER) => {
                    return Err(Problem::new(format!("the id `{}` is not in UTF-8", excerpt(new.key())))
                        .hint("save the file as UTF-8"));
                }
                Entry::Vacant(new) => new.insert(UNSEEN),
            },
        };
        if *slot == UNSEEN {
            *slot = self.count;
            self.count += 1;
        }
        Ok(*slot)
    }

    /// The ids that are not numbers.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.others.keys().map(|id| &**id).filter(|id| !id.parse().is_ok_and(f64::is_finite))
    }

    /// The id of a node, for messages.
    pub fn quote(&self, node: FileIndex) -> String {
        let small = self.small.iter().position(|&met| met == node).map(|id| id.to_string());
        let other = || self.others.iter().find(|&(_, &met)| met == node).map(|(id, _)| excerpt(id));
        small.or_else(other).unwrap_or_default()
    }

    /// The ids in rising order, and the node that has each.
    pub fn sorted(self) -> (Names, Vec<FileIndex>) {
        let small = (0i64..).zip(self.small).filter(|&(_, met)| met != UNSEEN);
        let numbers: Option<Vec<(i64, FileIndex)>> =
            self.others.iter().map(|(id, &met)| Some((plain_number(id)?, met))).collect();
        if let Some(mut numbers) = numbers {
            numbers.extend(small);
            numbers.sort_unstable();
            let (numbers, order) = numbers.into_iter().unzip();
            return (Names::from_numbers(numbers), order);
        }
        let words = self.others.into_iter().map(|(id, met)| (id.into_owned(), met));
        let mut words: Vec<(String, FileIndex)> =
            words.chain(small.map(|(id, met)| (id.to_string(), met))).collect();
        words.sort_unstable_by(|a, b| word_order(&a.0, &b.0));
        let (words, order) = words.into_iter().unzip();
        (Names::Words(words), order)
    }
}

/// The number that prints as exactly `text`: `007` and `+7` are words.
#[inline]
fn plain_number(text: &str) -> Option<i64> {
    match text.as_bytes() {
        [b'0'] | [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..] => text.parse().ok(),
        _ => None,
    }
}
