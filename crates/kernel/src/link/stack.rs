//! Stacks the layers of settings on each link of a graph, from the top down.

use faultgap_topology::{Graph, LinkId, Source};
use foldhash::fast::FixedState;
use indexmap::IndexSet;

use super::{
    Chance, Delay,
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
pub(super) struct Own {
    /// Its place among the classes.
    pub class: u32,
    /// Its latency, if that is [`LinkLatency::OwnConstant`]. Otherwise 0.
    pub constant: Time,
}

pub(super) struct Stack<'a> {
    graph: &'a Graph,
    /// By link. Empty while no layer has touched any.
    links: Vec<Own>,
    /// What the layers so far say of some links. The first says nothing.
    classes: IndexSet<Changes, FixedState>,
    /// The last class that was met, what was put under it, and the class that came of that. Neighbours are often alike.
    last: (u32, Changes, u32),
}

/// The outcome of a [`Stack`].
pub(super) struct Stacked {
    /// By link. Empty if every link is of the first class.
    pub links: Vec<Own>,
    /// Only those that some link has.
    pub classes: Vec<Changes>,
}

impl<'a> Stack<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self {
            graph,
            links: Vec::new(),
            classes: IndexSet::from_iter([Changes::default()]),
            last: Default::default(),
        }
    }

    /// Puts a layer under those before it. Says which of its keys show through on some link.
    pub fn add_layer(&mut self, layer: &Layer) -> Keys {
        let constant = layer.changes.delay().and_then(Delay::constant);
        let changes = with_constant(constant).over(&layer.changes);
        let links = layer.ends.links(self.graph).into_iter();
        links.fold(Keys::empty(), |shown, link| shown | self.add(link, &changes, constant))
    }

    /// The same for a matrix.
    pub fn add_regions(&mut self, regions: &Regions) -> Keys {
        let (graph, mut shown) = (self.graph, Keys::empty());
        for (sender, link) in graph.nodes().flat_map(|node| graph.links(node).map(move |link| (node, link))) {
            let latency = regions.latency(sender, graph.target(link));
            shown |= self.add(link, &with_constant(latency), latency);
        }
        shown
    }

    /// The same for what a graph file says. Gives all of its keys, and those that show through.
    pub fn add_file(&mut self, source: &Source) -> (Keys, Keys) {
        source.link_traits().iter().fold(Default::default(), |(given, shown), traits| {
            let constant = traits.latency.map(|latency| latency.0);
            let loss = traits.loss.map(Chance::Independent);
            let jitter = traits.jitter.map(|spread| Jitter::Spread(spread.0));
            let changes = Changes { loss, jitter, bandwidth: traits.bandwidth, ..with_constant(constant) };
            (given | changes.keys(), shown | self.add(traits.link, &changes, constant))
        })
    }

    fn add(&mut self, link: LinkId, changes: &Changes, constant: Option<Time>) -> Keys {
        self.links.resize(self.graph.link_count() as usize, Own::default());
        let own = &mut self.links[link as usize];
        let above = &self.classes[own.class as usize];
        let shown = changes.keys() - above.keys();
        if (own.class, changes) != (self.last.0, &self.last.1) {
            let (class, _) = self.classes.insert_full(above.over(changes));
            self.last = (own.class, changes.clone(), class as u32);
        }
        own.class = self.last.2;
        if shown.contains(Keys::LATENCY) {
            own.constant = constant.map_or(0, |latency| latency.max(1));
        }
        shown
    }

    pub fn finish(mut self) -> Stacked {
        let (mut places, mut classes) = (vec![None; self.classes.len()], Vec::new());
        for own in &mut self.links {
            own.class = *places[own.class as usize].get_or_insert_with(|| {
                classes.push(self.classes[own.class as usize].clone());
                classes.len() as u32 - 1
            });
        }
        classes.extend(self.links.is_empty().then(Changes::default));
        Stacked { links: self.links, classes }
    }
}

fn with_constant(latency: Option<Time>) -> Changes {
    Changes { latency: latency.map(|_| LinkLatency::OwnConstant), ..Changes::default() }
}

impl Stacked {
    pub fn class_of(&self, link: LinkId) -> &Changes {
        &self.classes[self.links.get(link as usize).map_or(0, |own| own.class as usize)]
    }

    /// Each link, or one that stands for all of them.
    pub fn each(&self) -> impl Iterator<Item = Own> + Clone {
        self.links.iter().copied().chain(self.links.is_empty().then(Own::default))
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
