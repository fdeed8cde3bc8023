//! Notes on what a file says that looks like a setting, and that the simulation does not use.

use super::{
    LoadedGraph,
    wanted::Wanted,
    wording::{excerpt, first_few},
};
use crate::{NodeName, links::LinkQuantity};

const ROUND_TRIPS: &[&str] = &["rtt", "ping", "round", "roundtrip"];
const DELIVERIES: &[&str] = &["pdr", "prr", "delivery", "delivered", "success", "reliability", "reception"];

/// The words in a name that suggest a quantity.
fn suggestive_words(quantity: LinkQuantity) -> [&'static [&'static str]; 2] {
    match quantity {
        LinkQuantity::Latency => [ROUND_TRIPS, &["latency", "delay", "weight", "cost", "avg"]],
        LinkQuantity::Loss => [DELIVERIES, &["loss", "packetloss", "drop", "plr", "ber", "etx", "error"]],
        LinkQuantity::Jitter => [&[], &["jitter", "mdev", "stddev", "std"]],
        LinkQuantity::Bandwidth => {
            [&[], &["bandwidth", "bw", "capacity", "speed", "rate", "throughput", "mbps"]]
        }
    }
}

const LINK_SETTINGS: &[&str] =
    &["queue", "buffer", "duplicate", "reorder", "corrupt", "fifo", "direction", "directed"];
const NODE_SETTINGS: &[&str] = &[
    "init",
    "initial",
    "start",
    "state",
    "value",
    "algo",
    "algorithm",
    "protocol",
    "role",
    "root",
    "leader",
    "priority",
    "weight",
    "faulty",
    "byzantine",
    "crashed",
    "drift",
    "clock",
];

/// Whether one of the words of `name`, as in `max_queue` or `LinkSpeed`, is among `words`.
fn mentions(name: &str, words: &[&str]) -> bool {
    let mut spaced = String::new();
    for (letter, before) in name.chars().zip(" ".chars().chain(name.chars())) {
        spaced.extend((letter.is_uppercase() && before.is_lowercase()).then_some(' '));
        spaced.push(letter.to_ascii_lowercase());
    }
    spaced.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word))
}

fn suggests(name: &str, quantity: LinkQuantity) -> bool {
    suggestive_words(quantity).iter().any(|words| mentions(name, words))
}

pub(super) fn suggests_a_value(name: &str) -> bool {
    LinkQuantity::ALL.into_iter().any(|quantity| suggests(name, quantity))
}

fn is_setting(name: &str) -> bool {
    mentions(name, NODE_SETTINGS) || suggests_a_value(name)
}

pub(super) fn is_round_trip(name: &str) -> bool {
    mentions(name, ROUND_TRIPS)
}

pub(super) fn is_delivery(name: &str) -> bool {
    mentions(name, DELIVERIES)
}

fn quoted<'n>(names: impl Iterator<Item = &'n str>) -> Option<String> {
    let mut names: Vec<&str> = names.collect();
    names.sort_unstable();
    (!names.is_empty()).then(|| first_few(names.into_iter().map(|name| format!("`{}`", excerpt(name)))))
}

impl Wanted {
    /// A quantity that the scenario takes from elsewhere, or ignores, needs no note.
    pub fn notes(&self) -> Vec<String> {
        let unused =
            || self.met.iter().filter(|(_, meaning)| meaning.is_none()).map(|(name, _)| name.as_str());
        let likeliest = |name: &str| LinkQuantity::ALL.into_iter().find(|&quantity| suggests(name, quantity));
        let of_quantity = |&quantity: &LinkQuantity| {
            let names = quoted(unused().filter(|name| likeliest(name) == Some(quantity)))?;
            let key = quantity.key();
            Some(format!(
                "ignored the edges' {names}; `topology.{key}` can name the attribute that gives the {key}"
            ))
        };
        let mut notes = self.unstated.iter().filter_map(of_quantity).collect::<Vec<_>>();
        let others = quoted(unused().filter(|name| mentions(name, LINK_SETTINGS)));
        notes.extend(
            others.map(|names| format!("ignored the edges' {names}; such settings go under `network`")),
        );
        let of_graph = quoted(self.of_graph.iter().map(String::as_str).filter(|name| is_setting(name)));
        notes.extend(
            of_graph.map(|names| format!("ignored the graph's {names}; settings go in the scenario")),
        );
        if self.skipped_jitter {
            notes.push(
                "ignored the edges' `jitter` where it is not a duration; `topology.jitter` can give it a unit".to_owned(),
            );
        }
        notes
    }
}

impl LoadedGraph {
    pub(super) fn note_unused_node_attributes(&mut self) {
        if let Some(names) = quoted(self.attributes.names().filter(|name| is_setting(name))) {
            self.notes.push(format!(
                "ignored the nodes' {names} as settings; the scenario gives the protocol, its options and its `start`"
            ));
        }
        if self.graph.find(&NodeName("root".to_owned())).is_ok_and(|root| root > 0) {
            self.notes.push(
                "the id `root` gives its node no role; the protocol's options choose a root".to_owned(),
            );
        }
    }
}
