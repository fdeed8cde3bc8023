//! What every reader fills: nodes in the order met, and edges as the file lists them.

use std::{borrow::Cow, collections::hash_map::Entry};

use faultgap_settings::Problem;
use foldhash::HashMap;

use super::{
    counted, excerpt,
    network::{Network, Place},
    values::{Values, Wanted},
};
use crate::{Graph, Limits, Names, NodeId, names::word_order};

/// A node's number in the order met.
pub(super) type Met = u32;

const UNMET: Met = Met::MAX;

pub(super) struct Draft<'a> {
    pub wanted: Wanted,
    pub notes: Vec<String>,
    limits: Limits,
    node_count: u32,
    /// Most ids are small numbers, which need no hashing.
    small_ids: Vec<Met>,
    small_id_bound: usize,
    other_ids: HashMap<Cow<'a, str>, Met>,
    edges: Vec<(Met, Met)>,
    /// Whether the file says of any edge that it is directed.
    pub any_directed: bool,
    /// For the edges that have values: the ends, and whether it is directed.
    valued: Vec<((Met, Met), bool, Values)>,
    places: Vec<Place>,
}

impl<'a> Draft<'a> {
    /// `size` is that of the input, which bounds the memory that one large id can claim.
    pub fn new(wanted: Wanted, limits: Limits, size: usize) -> Self {
        Self {
            wanted,
            notes: Vec::new(),
            limits,
            node_count: 0,
            small_ids: Vec::new(),
            small_id_bound: size / 2,
            other_ids: HashMap::default(),
            edges: Vec::new(),
            any_directed: false,
            valued: Vec::new(),
            places: Vec::new(),
        }
    }

    /// The node with this id, which is added if it is new.
    #[inline]
    pub fn node(&mut self, id: Cow<'a, str>) -> Result<Met, Problem> {
        let slot = match plain_number(&id).and_then(|number| usize::try_from(number).ok()) {
            Some(number) if number < self.small_id_bound => {
                if number >= self.small_ids.len() {
                    self.small_ids.resize(number + 1, UNMET);
                }
                &mut self.small_ids[number]
            }
            _ if id.is_empty() => return Err(Problem::new("a node's id is empty")),
            _ => match self.other_ids.entry(id) {
                Entry::Occupied(known) => known.into_mut(),
                // Ids that differ only in undecodable bytes would become one node.
                Entry::Vacant(new) if new.key().contains(char::REPLACEMENT_CHARACTER) => {
                    return Err(Problem::new(format!("the id `{}` is not in UTF-8", excerpt(new.key())))
                        .hint("save the file as UTF-8"));
                }
                Entry::Vacant(new) => new.insert(UNMET),
            },
        };
        if *slot == UNMET {
            *slot = self.node_count;
            self.node_count += 1;
            self.limits.check_so_far(self.node_count.into(), 0)?;
        }
        Ok(*slot)
    }

    #[inline]
    pub fn edge(&mut self, ends: (Met, Met), directed: bool, values: Values) -> Result<(), Problem> {
        self.edges.push(ends);
        self.any_directed |= directed;
        if values != Values::default() {
            self.valued.push((ends, directed, values));
        }
        self.expect_edges(0)
    }

    /// Refuses `more` edges that cannot fit. An edge may be listed once each way, so the exact check comes last.
    #[inline]
    pub fn expect_edges(&self, more: u64) -> Result<(), Problem> {
        self.limits.check_so_far(0, more.saturating_add(self.edges.len() as u64) / 2)
    }

    /// Makes the values so far those of the direction in which their edge is listed.
    pub fn direct_values(&mut self) {
        self.valued.iter_mut().for_each(|(_, directed, _)| *directed = true);
    }

    pub fn node_count(&self) -> u32 {
        self.node_count
    }

    /// Keeps a node's label or coordinates, and passes over other attributes.
    pub fn node_attribute(&mut self, node: Met, name: &str, value: &str) {
        let Some(set) = Place::setter(name) else { return };
        if self.places.len() <= node as usize {
            self.places.resize(node as usize + 1, Place::default());
        }
        set(&mut self.places[node as usize], value);
    }

    /// The id of a node, for messages.
    pub fn id(&self, node: Met) -> String {
        let small = self.small_ids.iter().position(|&met| met == node).map(|id| id.to_string());
        let other = || self.other_ids.iter().find(|&(_, &met)| met == node).map(|(id, _)| id.to_string());
        small.or_else(other).unwrap_or_default()
    }

    pub fn finish(mut self) -> Result<Network, Problem> {
        if self.node_count == 0 {
            return Err(Problem::new("the graph has no nodes"));
        }
        let (names, order) = self.sorted_ids();
        let mut index = vec![0; order.len()];
        for (node, &met) in order.iter().enumerate() {
            index[met as usize] = node as NodeId;
        }
        let renumber = |(a, b): (Met, Met)| (index[a as usize], index[b as usize]);
        self.edges.iter_mut().for_each(|ends| *ends = renumber(*ends));
        self.valued.iter_mut().for_each(|(ends, ..)| *ends = renumber(*ends));
        let graph = Graph::from_edges(self.node_count, self.edges.iter().copied()).with_names(names);
        self.limits.check(0, graph.edge_count().into())?;
        self.note_simplifications(&graph);
        let values = self.link_values(&graph);
        if !self.places.is_empty() {
            self.places.resize(order.len(), Place::default());
            self.places = order.iter().map(|&met| std::mem::take(&mut self.places[met as usize])).collect();
        }
        Ok(Network { graph, values, places: self.places, notes: self.notes })
    }

    /// The ids in rising order, and the node that has each.
    fn sorted_ids(&mut self) -> (Names, Vec<Met>) {
        let small = (0i64..).zip(self.small_ids.iter().copied()).filter(|&(_, met)| met != UNMET);
        let numbers: Option<Vec<(i64, Met)>> =
            self.other_ids.iter().map(|(id, &met)| Some((plain_number(id)?, met))).collect();
        if let Some(mut numbers) = numbers {
            numbers.extend(small);
            numbers.sort_unstable();
            let (numbers, order) = numbers.into_iter().unzip();
            return (Names::from_numbers(numbers), order);
        }
        let words = self.other_ids.drain().map(|(id, met)| (id.into_owned(), met));
        let mut words: Vec<(String, Met)> =
            words.chain(small.map(|(id, met)| (id.to_string(), met))).collect();
        words.sort_unstable_by(|a, b| word_order(&a.0, &b.0));
        let (words, order) = words.into_iter().unzip();
        (Names::Words(words), order)
    }

    fn note_simplifications(&mut self, graph: &Graph) {
        let loops = self.edges.iter().filter(|(a, b)| a == b).count();
        let repeats = self.edges.len() - loops - graph.edge_count() as usize;
        if self.any_directed {
            self.notes.push("the edges are directed; each carries messages both ways".to_owned());
        }
        if repeats > 0 {
            self.notes.push(format!("merged {}", counted(repeats, "parallel edge")));
        }
        if loops > 0 {
            self.notes.push(format!("dropped {}", counted(loops, "self-loop")));
        }
    }

    /// Values by link, or none at all. A directed edge lends its values to the way back only if no edge runs that way.
    fn link_values(&self, graph: &Graph) -> Vec<Values> {
        if self.valued.is_empty() {
            return Vec::new();
        }
        let mut values = vec![Values::default(); graph.link_count() as usize];
        let mut listed = vec![false; values.len()];
        if self.valued.iter().any(|&(_, directed, _)| directed) {
            self.edges
                .iter()
                .filter_map(|&(a, b)| graph.link(a, b))
                .for_each(|link| listed[link as usize] = true);
        }
        for &((a, b), directed, given) in &self.valued {
            let Some(out) = graph.link(a, b) else { continue };
            let back = Some(graph.reverse(out)).filter(|&back| !(directed && listed[back as usize]));
            for link in back.into_iter().chain([out]) {
                if given.better_than(values[link as usize]) {
                    values[link as usize] = given;
                }
            }
        }
        values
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
