//! The nodes that a replay shows.

use std::sync::Arc;

use faultgap_kernel::{Episode, Time, TrialResult};
use faultgap_metrics::{AT, Metric};
use faultgap_results::replay::ShownNode;
use faultgap_topology::{Forest, Graph, LinkId, NodeId, layout};

use super::ReplayOptions;

/// A network up to this size is shown whole.
const SMALL_NETWORK: u32 = 2000;
const NEIGHBOURHOOD: u32 = 300;
/// A dense graph shows fewer nodes, so as to keep within this many edges for each node allowed.
const EDGES_PER_NODE: u32 = 10;
/// Around more victims than this, each neighbourhood would be too small to tell anything.
const MOST_CENTRES: usize = 4;
const UNSEEN: u32 = u32::MAX;

/// Where to look. The nodes are chosen only once the trial has begun, since faults may add edges to its graph.
pub struct FocusChoice {
    victims: Vec<NodeId>,
    centres: Vec<NodeId>,
    nodes: Option<u32>,
}

impl FocusChoice {
    pub fn new(result: &TrialResult, around: Option<NodeId>, options: &ReplayOptions) -> Self {
        let victims = strikes(result).flat_map(|(_, victims)| victims).copied().collect();
        // From the last strike that is not after `from`, whose effects may still be spreading.
        let begun =
            strikes(result).filter(|(time, _)| options.from.is_some_and(|from| *time <= from.0)).count();
        let next = strikes(result).skip(begun.saturating_sub(1)).flat_map(|(_, victims)| victims);
        let centres = around.map_or_else(|| next.copied().take(MOST_CENTRES).collect(), |node| vec![node]);
        Self { victims, centres, nodes: options.nodes.or(around.map(|_| NEIGHBOURHOOD)) }
    }
}

pub struct Focus {
    pub graph: Arc<Graph>,
    /// In rising order.
    shown: Vec<NodeId>,
    /// For each node of the graph, its place among those.
    places: Vec<u32>,
}

impl Focus {
    pub fn new(graph: Arc<Graph>, choice: &FocusChoice) -> Self {
        let is_small =
            graph.node_count() <= SMALL_NETWORK && graph.edge_count() <= SMALL_NETWORK * EDGES_PER_NODE;
        let most = choice.nodes.unwrap_or(if is_small { SMALL_NETWORK } else { NEIGHBOURHOOD });
        let mut room = most.max(SMALL_NETWORK) as usize * EDGES_PER_NODE as usize;
        let (mut shown, mut places) = (Vec::new(), vec![UNSEEN; graph.node_count() as usize]);
        let nearest = graph.search_from(if choice.centres.is_empty() { &[0] } else { &choice.centres }).order;
        for node in nearest.into_iter().take(most as usize) {
            let edges =
                graph.neighbours(node).iter().filter(|&&other| places[other as usize] != UNSEEN).count();
            let Some(left) = room.checked_sub(edges) else { break };
            (room, places[node as usize]) = (left, 0);
            shown.push(node);
        }
        shown.sort_unstable();
        (0..).zip(&shown).for_each(|(place, &node)| places[node as usize] = place);
        Self { graph, shown, places }
    }

    #[inline]
    pub fn place(&self, node: NodeId) -> Option<u32> {
        Some(self.places[node as usize]).filter(|&place| place != UNSEEN)
    }

    pub fn ends(&self, link: LinkId) -> Option<(u32, u32)> {
        let to = self.place(self.graph.target(link))?;
        Some((self.place(self.graph.source(link))?, to))
    }

    /// The shown nodes, laid out, and the edges between them.
    pub fn network(&self, choice: &FocusChoice) -> (Vec<ShownNode>, Vec<(u32, u32)>) {
        let edges = (0..).zip(&self.shown).flat_map(|(place, &node)| {
            self.graph.neighbours(node).iter().filter_map(move |&other| Some((place, self.place(other)?)))
        });
        let part = Graph::from_edges(self.shown.len() as u32, edges);
        let hops = self.graph.search_from(&choice.victims).depth;
        let describe = |((place, &node), (x, y)): ((u32, &NodeId), (f32, f32))| ShownNode {
            id: serde_json::json!(self.graph.name(node)),
            hops: Some(hops[node as usize]).filter(|&hops| hops != Forest::UNREACHED),
            unseen_neighbours: self.graph.degree(node) - part.degree(place),
            position: (x.into(), y.into()),
        };
        ((0..).zip(&self.shown).zip(layout(&part)).map(describe).collect(), part.edges().collect())
    }
}

/// The time and the victims of each strike, in order.
pub fn strikes(result: &TrialResult) -> impl Iterator<Item = (Time, &[u32])> + Clone {
    result.episodes.iter().map(|episode| (time(episode, &AT), &episode.victims[..]))
}

pub fn time(episode: &Episode, metric: &Metric) -> Time {
    (episode.record.get(metric).unwrap_or_default() * 1e6).round() as Time
}
