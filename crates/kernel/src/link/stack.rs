//! Stacks the layers of settings on each link of a graph, from the top down.

use faultgap_settings::Duration;
use faultgap_topology::{Graph, LinkId, LinkTraits, Source};
use foldhash::fast::FixedState;
use indexmap::IndexSet;

use super::{
    Chance, Delay, Profile,
    changes::{Changes, Keys, LinkLatency},
    choice::Ends,
    jitter::Jitter,
    regions::Regions,
};
use crate::Time;

/// A checked entry of `network.links`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Layer {
    pub ends: Ends,
    pub changes: Changes,
}

/// What sets one link apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct PerLink {
    /// Its place among the classes.
    pub class: u32,
    /// Its latency, if that is [`LinkLatency::OwnConstant`]. Otherwise 0.
    pub constant: Time,
}

pub(super) struct Stack<'a> {
    graph: &'a Graph,
    /// By link. Empty while no layer has touched any.
    links: Vec<PerLink>,
    /// What the layers so far say of some links. The first says nothing.
    classes: IndexSet<Changes, FixedState>,
    /// What is now being put under links.
    layer: Changes,
    /// The last class that it was put under, the class that came of that, and the keys that showed through.
    last: Option<(u32, u32, Keys)>,
}

/// The outcome of a [`Stack`].
pub(super) struct Stacked {
    /// By link. Empty if every link is of the first class.
    pub links: Vec<PerLink>,
    /// Only those that some link has.
    pub classes: Vec<Changes>,
    /// The slowest link of each class.
    pub slowest: Vec<PerLink>,
}

impl<'a> Stack<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let classes = IndexSet::from_iter([Changes::default()]);
        Self { graph, links: Vec::new(), classes, layer: Changes::default(), last: None }
    }

    /// Puts a layer under those before it. Says which of its keys show through on some link.
    pub fn add_layer(&mut self, layer: &Layer) -> Keys {
        let constant = layer.changes.delay().and_then(Delay::constant);
        self.begin(with_constant(constant).over(&layer.changes));
        layer
            .ends
            .links(self.graph)
            .into_iter()
            .fold(Keys::empty(), |shown, link| shown | self.add(link, constant))
    }

    /// The same for a matrix.
    pub fn add_regions(&mut self, regions: &Regions) -> Keys {
        let (graph, mut shown) = (self.graph, Keys::empty());
        self.begin(Changes { latency: Some(LinkLatency::OwnConstant), ..Changes::default() });
        for (sender, link) in graph.nodes().flat_map(|node| graph.links(node).map(move |link| (node, link))) {
            if let Some(latency) = regions.latency(sender, graph.target(link)) {
                shown |= self.add(link, Some(latency));
            }
        }
        shown
    }

    /// The same for what a graph file says. Gives all of its keys, and those that show through.
    pub fn add_file(&mut self, source: &Source) -> (Keys, Keys) {
        let (mut given, mut shown, mut previous) = (Keys::empty(), Keys::empty(), None);
        for LinkTraits { link, latency, loss, jitter, bandwidth } in source.link_traits().iter() {
            let (constant, class) =
                (latency.map(|latency| latency.0), (latency.is_some(), loss, jitter, bandwidth));
            if previous.replace(class) != Some(class) {
                let (loss, jitter) =
                    (loss.map(Chance::Independent), jitter.map(|spread| Jitter::Spread(spread.0)));
                self.begin(Changes { loss, jitter, bandwidth, ..with_constant(constant) });
                given |= self.layer.keys();
            }
            shown |= self.add(link, constant);
        }
        (given, shown)
    }

    fn begin(&mut self, layer: Changes) {
        self.links.resize(self.graph.link_count() as usize, PerLink::default());
        (self.layer, self.last) = (layer, None);
    }

    fn add(&mut self, link: LinkId, constant: Option<Time>) -> Keys {
        let own = &mut self.links[link as usize];
        let (_, class, shown) = self.last.filter(|(above, ..)| *above == own.class).unwrap_or_else(|| {
            let above = &self.classes[own.class as usize];
            let (both, shown) = (above.over(&self.layer), self.layer.keys() - above.keys());
            *self.last.insert((own.class, self.classes.insert_full(both).0 as u32, shown))
        });
        own.class = class;
        if shown.contains(Keys::LATENCY) {
            own.constant = constant.map_or(0, |latency| latency.max(1));
        }
        shown
    }

    pub fn finish(mut self) -> Stacked {
        if self.links.is_empty() {
            return Stacked {
                links: Vec::new(),
                classes: vec![Changes::default()],
                slowest: vec![PerLink::default()],
            };
        }
        let (mut places, mut classes, mut slowest) = (vec![None; self.classes.len()], Vec::new(), Vec::new());
        for own in &mut self.links {
            own.class = *places[own.class as usize].get_or_insert_with(|| {
                slowest.push(PerLink { class: classes.len() as u32, constant: 0 });
                classes.push(self.classes[own.class as usize].clone());
                classes.len() as u32 - 1
            });
            let longest = &mut slowest[own.class as usize].constant;
            *longest = own.constant.max(*longest);
        }
        Stacked { links: self.links, classes, slowest }
    }
}

fn with_constant(latency: Option<Time>) -> Changes {
    Changes { latency: latency.map(|_| LinkLatency::OwnConstant), ..Changes::default() }
}

impl Stacked {
    pub fn class_of(&self, link: LinkId) -> &Changes {
        &self.classes[self.links.get(link as usize).map_or(0, |own| own.class as usize)]
    }

    /// The keys for which `link` ends up with something other than what `wanted` says.
    pub fn denies(&self, link: LinkId, wanted: &Changes) -> Keys {
        let mut denied = wanted.unlike(self.class_of(link));
        if let Some(constant) = wanted.delay().and_then(Delay::constant) {
            denied.set(Keys::LATENCY, self.links[link as usize].constant != constant);
        }
        denied
    }

    /// The profile of each class.
    pub fn profiles(&self, base: &Changes) -> Vec<Profile> {
        self.classes.iter().map(|class| Profile::new(class, base)).collect()
    }

    /// The mean over all links of each one's mean delay.
    pub fn mean_latency(&self, base: &Changes) -> Time {
        let (profiles, links) =
            (self.profiles(base), if self.links.is_empty() { &self.slowest } else { &self.links });
        let means = links.iter().map(|&own| u128::from(profiles[own.class as usize].on(own).mean()));
        (means.sum::<u128>() / links.len() as u128).min(Duration::MAX.0.into()) as Time
    }
}

/// A graph with every kind of edge that the groups of `graph` and the `regions` can tell apart.
pub(super) fn every_pairing(graph: &Graph, regions: Option<&Regions>) -> Graph {
    let row = |node| Vec::from_iter(regions.map(|regions| regions.row(node)));
    let mut memberships: Vec<_> = graph.nodes().map(row).collect();
    for (group, (_, nodes)) in graph.groups().iter().enumerate() {
        nodes.iter().for_each(|&node| memberships[node as usize].push(group));
    }
    let mut seen = foldhash::HashMap::default();
    let mut is_first_or_second = |node: &u32| {
        let count: &mut u32 = seen.entry(&memberships[*node as usize]).or_default();
        *count += 1;
        *count <= 2
    };
    let nodes: Vec<u32> = graph.nodes().filter(&mut is_first_or_second).collect();
    let pairs = (0..nodes.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    Graph::from_edges(graph.node_count(), pairs.map(|(a, b)| (nodes[a], nodes[b])))
}
