//! The links of a cell, as resolved.

use std::sync::Arc;

use faultgap_metrics::{self as metrics, Metric};
use faultgap_settings::{Files, Problem, Within};
use faultgap_topology::{Graph, LinkId, Source};

use super::{
    Chance, Delay, LinkCache, NetworkSettings, Profile, Profiles, Review,
    cache::Pieces,
    changes::Changes,
    jitter::Jitter,
    profile::Link,
    regions::Regions,
    review::Shown,
    stack::{Layer, PerLink, Stack, Stacked, every_pairing},
};
use crate::Time;

/// The checked settings of every link.
pub struct Links {
    base: Changes,
    /// The graph for which `links` and `classes` were resolved. A trial's may be another, or have more edges.
    graph: Arc<Graph>,
    links: Arc<[PerLink]>,
    classes: Pieces<Changes>,
    /// The entries that name a group. They also reach edges that `graph` lacks.
    of_groups: Pieces<Layer>,
    regions: Option<Arc<Regions>>,
    pub(crate) reorder_delay: Delay,
    pub(crate) has_bandwidth: bool,
    corrupts: bool,
    /// Some link loses every message.
    pub has_dead_link: bool,
    unit: Time,
    slowest_mean: Time,
    independent_within: Option<Time>,
}

impl NetworkSettings {
    /// Checks the settings against `graph`, which is the first from `source`. Without a source, no file is heeded.
    pub fn prepare(
        &self,
        graph: &Arc<Graph>,
        source: Option<&Source>,
        files: &Files,
        cache: &mut LinkCache,
    ) -> Result<(Links, Review), Problem> {
        let (base, is_fixed) = (self.base(files)?, source.is_none_or(Source::is_fixed));
        let reorder_delay = self.reorder_delay.as_ref().map(|delay| delay.prepare(files));
        let reorder_delay = reorder_delay.transpose().within("reorder_delay")?;
        let layers = self.links.iter().enumerate().map(|(index, entry)| {
            entry.layer(graph, is_fixed, files).map_err(|problem| problem.within(index).within("links"))
        });
        let mut layers = layers.collect::<Result<Vec<_>, _>>()?;
        let regions = self
            .matrix
            .as_ref()
            .map(|spec| cache.regions(spec, graph, files))
            .transpose()
            .within("matrix")?;
        let resolve = |graph: &Graph| {
            let mut stack = Stack::new(graph);
            let mut entries: Vec<_> = layers.iter().rev().map(|layer| stack.add_layer(layer)).collect();
            entries.reverse();
            let matrix = regions.as_ref().map(|regions| stack.add_regions(regions));
            let (in_file, file) = source.map(|source| stack.add_file(source)).unwrap_or_default();
            (stack.finish(), Shown { entries, matrix, in_file, file })
        };
        let (resolved, shown) = resolve(graph);

        // What is said of a random topology must hold for any graph that it may draw.
        let pairings = (!is_fixed && (regions.is_some() || !layers.is_empty()))
            .then(|| every_pairing(graph, regions.as_deref()));
        let paired = pairings.as_ref().map(resolve);
        let (possible, shown) =
            paired.as_ref().map_or((&resolved, &shown), |(possible, shown)| (possible, shown));
        let profiles = possible.profiles(&base);
        // Timers shorter than this would flood the narrowest link.
        let sending = profiles.iter().map(Profile::sending_time).max().unwrap_or(0);
        let unit = resolved.mean_latency(&base).max(sending);
        let reorder_delay = reorder_delay.unwrap_or_else(|| Delay::holding_back(unit));
        let each = possible.slowest.iter().map(|&own| profiles[own.class as usize].on(own));
        let reviewed = pairings.as_ref().unwrap_or(graph);
        let mut review = Review::new(&base, &layers, shown, possible, reviewed, each.clone());
        review.gap_in_matrix = regions.as_ref().and_then(|regions| gap(regions, possible, reviewed));

        layers.retain(|layer| layer.ends.has_group);
        let mut all = layers.iter().map(|layer| &layer.changes).chain(&resolved.classes);
        let has_bandwidth = base.bandwidth.is_some() || all.any(|changes| changes.bandwidth.is_some());
        let links = Links {
            graph: graph.clone(),
            links: cache.links.share(&resolved.links),
            classes: cache.classes.share_pieces(&resolved.classes),
            of_groups: cache.layers.share_pieces(&layers),
            has_bandwidth,
            has_dead_link: profiles.iter().any(|profile| profile.loss.rate() == 1.0),
            corrupts: profiles.iter().any(|profile| profile.corrupt != Chance::NEVER),
            unit,
            slowest_mean: each.clone().map(Link::mean).max().unwrap_or(unit),
            independent_within: each.map(|link| flight_bound(link, &reorder_delay)).try_fold(0, longer),
            reorder_delay,
            regions,
            base,
        };
        Ok((links, review))
    }
}

/// Names a link to which neither the matrix nor any other layer gives a latency.
fn gap(regions: &Regions, resolved: &Stacked, graph: &Graph) -> Option<Problem> {
    let link = (0..graph.link_count()).find(|&link| resolved.class_of(link).latency.is_none())?;
    let [from, to] = [graph.source(link), graph.target(link)].map(|node| regions.label(node));
    let place = if from == to { format!("within `{from}`") } else { format!("from `{from}` to `{to}`") };
    Some(
        Problem::at("matrix", format!("gives no latency {place}"))
            .hint("set `network.latency` for such links"),
    )
}

/// The longest that a message is in flight, if it arrives intact and its fate depends on no other's.
fn flight_bound(link: Link, reorder_delay: &Delay) -> Option<Time> {
    let held = if link.profile.reorder == Chance::NEVER { 0 } else { reorder_delay.longest? };
    let is_independent = !link.profile.has_memory() && link.profile.corrupt == Chance::NEVER;
    is_independent.then_some(link.longest()? + held)
}

fn longer(bound: Time, other: Option<Time>) -> Option<Time> {
    Some(bound.max(other?))
}

impl Links {
    /// The links of a scenario that says nothing of them.
    pub fn usual(graph: &Arc<Graph>) -> Self {
        let prepared =
            NetworkSettings::default().prepare(graph, None, &Files::default(), &mut LinkCache::default());
        prepared.expect("the defaults are sound").0
    }

    /// The network's own settings.
    pub(crate) fn default_profile(&self) -> Profile {
        Profile::new(&Changes::default(), &self.base)
    }

    /// For each link of `graph`, whether it delivers in the order sent.
    pub fn keep_order(&self, graph: &Arc<Graph>) -> Vec<bool> {
        let profiles = self.profiles(graph);
        (0..graph.link_count()).map(|link| profiles.of(link).fifo).collect()
    }

    /// For a trial on `graph`.
    pub(crate) fn profiles(&self, graph: &Arc<Graph>) -> Profiles {
        let profile = |class: &Changes| Profile::new(class, &self.base);
        let default = self.default_profile();
        if self.links.is_empty() && self.of_groups.iter().next().is_none() && self.regions.is_none() {
            return Profiles { default, links: Arc::default(), classes: Vec::new() };
        }
        let mut classes: Vec<Profile> = self.classes.iter().map(profile).collect();
        if Arc::ptr_eq(graph, &self.graph) {
            return Profiles { default, links: self.links.clone(), classes };
        }
        let mut stack = Stack::new(graph);
        self.of_groups.iter().rev().for_each(|layer| _ = stack.add_layer(layer));
        self.regions.iter().for_each(|regions| _ = stack.add_regions(regions));
        let (fresh, first_fresh) = (stack.finish(), classes.len() as u32);
        classes.extend(fresh.classes.iter().map(profile));
        let own = |link: LinkId| match self.graph.link(graph.source(link), graph.target(link)) {
            Some(known) => self.links.get(known as usize).copied().unwrap_or_default(),
            None => {
                let own = fresh.links.get(link as usize).copied().unwrap_or_default();
                PerLink { class: first_fresh + own.class, ..own }
            }
        };
        Profiles { default, links: (0..graph.link_count()).map(own).collect(), classes }
    }

    /// The mean latency over all links, by which timers are scaled. It includes the time that sending takes, and is
    /// never less than that takes on the narrowest link.
    pub fn unit(&self) -> Time {
        self.unit
    }

    /// The mean latency of the slowest link.
    pub fn slowest_mean(&self) -> Time {
        self.slowest_mean
    }

    /// The longest that a message can be in flight, provided that there is such a bound, that every message
    /// arrives intact, and that no message's fate depends on another's.
    pub fn independent_within(&self) -> Option<Time> {
        self.independent_within
    }

    /// Whether some link may garble a message.
    pub fn corrupts(&self) -> bool {
        self.corrupts
    }

    /// Makes those two answers hold for any edge that a fault may add.
    pub fn admit_new_edges(&mut self) {
        let layers = || self.of_groups.iter().map(|layer| &layer.changes).chain([&self.base]);
        let profiles = || layers().map(|changes| Profile::new(changes, &self.base));
        self.corrupts |= profiles().any(|profile| profile.corrupt != Chance::NEVER);
        self.independent_within = self.independent_within.and_then(|known| {
            let in_matrix = self.regions.as_ref().map_or(0, |regions| regions.longest);
            let mut bounds =
                profiles().map(|profile| flight_bound(profile.on(PerLink::default()), &self.reorder_delay));
            // One entry's latency may meet the jitter of a second and the reordering of a third.
            let jitter =
                layers().flat_map(|changes| &changes.jitter).map(Jitter::most).try_fold(0, longer)?;
            Some(
                bounds.try_fold(known.max(in_matrix), longer)?
                    + jitter
                    + self.reorder_delay.longest.unwrap_or(0),
            )
        });
    }

    /// The columns that these links add to a result.
    pub fn columns(&self) -> &'static [&'static Metric] {
        if self.has_bandwidth { metrics::DROPS_BY_CAUSE } else { &[] }
    }
}
