//! Which settings of links have no effect.

use faultgap_settings::Problem;
use faultgap_topology::Graph;

use super::{
    Chance,
    changes::{Changes, Keys},
    profile::Link,
    stack::{Layer, Stacked},
};

const NO_BANDWIDTH: &str = "none of its links has a `bandwidth`";

/// The keys of each layer that show through on some link.
pub(super) struct Shown {
    /// For each entry of `links`.
    pub entries: Vec<Keys>,
    pub matrix: Option<Keys>,
    /// Those that the graph file has at all, and those that show.
    pub in_file: Keys,
    pub file: Keys,
}

/// The settings that no link heeds, whether or not the scenario writes them.
#[derive(Default)]
pub struct Review {
    /// Each with whether an edge that a fault adds might heed it. Keys are from the top of the scenario.
    unheeded: Vec<(Problem, bool)>,
    /// No message can overtake another, so every link is FIFO by itself.
    pub keeps_order: bool,
    /// A matrix leaves some link to `network.latency`, whose default would be a poor guess beside measurements.
    pub gap_in_matrix: Option<Problem>,
}

impl Review {
    /// `links` are those of `graph`, with `resolved` over `base`.
    pub(super) fn new<'a>(
        base: &Changes,
        layers: &[Layer],
        shown: &Shown,
        resolved: &Stacked,
        graph: &Graph,
        links: impl Iterator<Item = Link<'a>> + Clone,
    ) -> Self {
        let mut review = Self { keeps_order: links.clone().all(Link::is_steady), ..Self::default() };
        let has_bandwidth = |class: &Changes| class.bandwidth.or(base.bandwidth).is_some();
        let left_to_base = |class: &Changes| Keys::all() - class.keys();
        let overruled = resolved.classes.iter().fold(base.keys(), |keys, class| keys - left_to_base(class));
        for key in overruled.iter() {
            let reason = format!("{} for every link", shown.who_sets(key));
            let mut problem = Problem::unused(&format!("network.{}", key.name()), reason);
            if shown.file.contains(key) {
                problem = problem.hint(format!("remove it, or add `{}: ignore` to `topology`", key.name()));
            }
            review.unheeded.push((problem, true));
        }
        let sending = resolved.classes.iter().filter(|class| has_bandwidth(class));
        let unsent = sending.fold(base.keys() & Keys::of_sending(), |keys, class| keys - left_to_base(class));
        let may_appear = layers.iter().any(|layer| layer.ends.has_group && has_bandwidth(&layer.changes));
        review.add("network", unsent - overruled, NO_BANDWIDTH, may_appear);
        if links.clone().all(|link| link.profile.reorder == Chance::NEVER) {
            let of_groups = layers.iter().filter(|layer| layer.ends.has_group).map(|layer| &layer.changes);
            let may_appear =
                of_groups.chain([base]).flat_map(|changes| changes.reorder).any(|r| r.rate() > 0.0);
            review.unheeded.push((Problem::unused("network.reorder_delay", "`reorder` is 0"), may_appear));
        }
        if shown.matrix == Some(Keys::empty()) {
            review
                .unheeded
                .push((Problem::unused("network.matrix", "no link takes its latency from it"), true));
        }
        review.add(
            "topology",
            shown.in_file - shown.file,
            "`network` sets it for each of those links",
            false,
        );

        for (index, (Layer { ends, changes }, &shown)) in layers.iter().zip(&shown.entries).enumerate() {
            let (hidden, of_sending) = (changes.keys() - shown, shown & Keys::of_sending());
            if (hidden | of_sending).is_empty() {
                continue;
            }
            let (key, links) = (format!("network.links.{index}"), ends.links(graph));
            if links.is_empty() {
                review.add(&key, hidden, "no edge joins these nodes", true);
            }
            // A later entry may say the same again, as one does that merges this one.
            let denied =
                links.iter().fold(Keys::empty(), |keys, &link| keys | resolved.denies(link, changes));
            review.add(&key, hidden & denied, "later entries set it for each of these links", ends.has_group);
            if !links.into_iter().any(|link| has_bandwidth(resolved.class_of(link))) {
                review.add(&key, of_sending, NO_BANDWIDTH, false);
            }
        }
        review
    }

    fn add(&mut self, above: &str, keys: Keys, reason: &str, new_edges_heed: bool) {
        let unused =
            |key: Keys| (Problem::unused(&format!("{above}.{}", key.name()), reason), new_edges_heed);
        self.unheeded.extend(keys.iter().map(unused));
    }

    /// One problem for each setting, given whether faults add edges that the topology lacks.
    pub fn unheeded(self, edges_appear: bool) -> impl Iterator<Item = Problem> {
        self.unheeded
            .into_iter()
            .filter(move |(_, heed)| !(edges_appear && *heed))
            .map(|(problem, _)| problem)
    }
}

impl Shown {
    /// The layers above the network's own that set `key`, as the start of a sentence.
    fn who_sets(&self, key: Keys) -> String {
        let in_entries = self.entries.iter().any(|keys| keys.contains(key));
        let layers = [
            ("the graph file", self.file.contains(key)),
            ("`network.matrix`", self.matrix.is_some_and(|keys| keys.contains(key))),
            ("`network.links`", in_entries),
        ];
        let names: Vec<&str> = layers.into_iter().filter_map(|(name, sets)| sets.then_some(name)).collect();
        format!("{} sets it", names.join(" or "))
    }
}
