//! A checked topology, ready to hand graphs to trials.

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use faultgap_settings::{Files, Problem, Within};
use rand::Rng;

use crate::{
    Graph, Groups, Limits, LinkTable, NodeId, Overlay, Shape, Spec,
    file::{self, LoadedGraph, NodeAttributes},
    generate::{Fixed, Random},
};

/// Gives each trial its graph. All of them are connected, and have the same nodes.
#[derive(Clone)]
pub struct Source {
    supply: Supply,
    /// Laid over each generated graph. A graph that was read has its overlay already.
    overlay: Option<Overlay>,
    /// Given to each graph that is generated.
    groups: Groups,
    notes: Vec<String>,
    link_traits: LinkTable,
    attributes: NodeAttributes,
}

#[derive(Clone)]
enum Supply {
    Read(Arc<Graph>),
    /// Built on first use, so that checking a sweep builds nothing.
    Fixed(Fixed, OnceLock<Arc<Graph>>),
    Random(Random),
}

impl Spec {
    /// Checks the settings and reads the file, if there is one. Problems are relative to the `topology` key.
    pub fn prepare(&self, files: &Files, limits: Limits) -> Result<Source, Problem> {
        let fixed = |fixed: Result<Fixed, Problem>, overlay| {
            let fixed = fixed?;
            limits.check(fixed.nodes(), fixed.edges()).within(self.size_key())?;
            Source::generated(Supply::Fixed(fixed, OnceLock::new()), overlay)
        };
        let random = |random: Result<Random, Problem>, overlay| {
            let random = random?;
            limits.check(random.nodes(), random.expected_edges()).within("nodes")?;
            Source::generated(Supply::Random(random), overlay)
        };
        match *self {
            Self::Ring { nodes, overlay } => fixed(Fixed::ring(nodes), overlay),
            Self::Path { nodes, overlay } => fixed(Fixed::tree(nodes, 1), overlay),
            Self::Star { nodes, overlay } => fixed(Fixed::tree(nodes, u32::MAX), overlay),
            Self::KAryTree { nodes, arity, overlay } => fixed(Fixed::tree(nodes, arity), overlay),
            Self::Caterpillar { nodes, legs, overlay } => fixed(Fixed::caterpillar(nodes, legs), overlay),
            Self::Complete { nodes, overlay } => fixed(Fixed::complete(nodes), overlay),
            Self::Grid(size) => fixed(Fixed::grid(size), size.overlay),
            Self::Torus(size) => {
                // Factoring `nodes` is quick only within the limits.
                limits.check(size.nodes.unwrap_or(0), 0).within("nodes")?;
                fixed(Fixed::torus(size), size.overlay)
            }
            Self::Hypercube { nodes, dimensions, overlay } => {
                fixed(Fixed::hypercube(nodes, dimensions), overlay)
            }
            Self::RandomTree { nodes, overlay } => random(Random::tree(nodes), overlay),
            Self::Random { nodes, degree, probability, overlay } => {
                random(Random::uniform(nodes, degree, probability), overlay)
            }
            Self::Geometric { nodes, degree, radius, overlay } => {
                random(Random::geometric(nodes, degree, radius), overlay)
            }
            Self::ScaleFree { nodes, attach, overlay } => random(Random::scale_free(nodes, attach), overlay),
            Self::Edges { ref edges, overlay } => {
                file::from_pairs(edges, limits).within("edges")?.finish(overlay).map(Source::read)
            }
            Self::File(ref spec) => file::load(spec, files, limits)?.finish(spec.overlay).map(Source::read),
        }
    }

    fn size_key(&self) -> &'static str {
        match self {
            Self::Grid(size) | Self::Torus(size) if size.nodes.is_none() => "rows",
            Self::Hypercube { nodes: None, .. } => "dimensions",
            _ => "nodes",
        }
    }
}

impl Source {
    fn generated(supply: Supply, overlay: Option<Overlay>) -> Result<Self, Problem> {
        let (groups, notes, link_traits, attributes) = Default::default();
        let source = Self { supply, overlay, groups, notes, link_traits, attributes };
        overlay.map_or(Ok(()), |overlay| overlay.check(source.node_count()))?;
        Ok(source)
    }

    fn read(LoadedGraph { graph, values, attributes, notes }: LoadedGraph) -> Self {
        Self {
            supply: Supply::Read(Arc::new(graph)),
            overlay: None,
            groups: Groups::default(),
            notes,
            link_traits: values,
            attributes,
        }
    }

    /// The same, with `groups` in each of its graphs.
    pub fn with_groups(mut self, groups: Groups) -> Self {
        let built = match &mut self.supply {
            Supply::Read(graph) => Some(graph),
            Supply::Fixed(_, built) => built.get_mut(),
            Supply::Random(_) => None,
        };
        built.into_iter().for_each(|graph| Arc::make_mut(graph).groups = groups.clone());
        Self { groups, ..self }
    }

    /// A fixed graph is shared and draws nothing from `rng`.
    pub fn graph(&self, rng: &mut dyn Rng) -> Arc<Graph> {
        let overlaid = |graph: Graph| {
            let laid = self.overlay.map(|overlay| overlay.lay(&graph, &LinkTable::default()).0);
            Arc::new(laid.unwrap_or(graph).with_groups(self.groups.clone()))
        };
        match &self.supply {
            Supply::Read(graph) => graph.clone(),
            Supply::Fixed(fixed, built) => built.get_or_init(|| overlaid(fixed.build())).clone(),
            Supply::Random(random) => overlaid(random.draw(rng)),
        }
    }

    /// Whether every trial gets the same graph.
    pub fn is_fixed(&self) -> bool {
        !matches!(self.supply, Supply::Random(_))
    }

    /// Whether it draws every labelled tree, each with the same chance.
    pub fn draws_uniform_trees(&self) -> bool {
        matches!(self.supply, Supply::Random(random) if random.is_uniform_tree())
            && self.guarantees(Shape::Tree)
    }

    /// The same for every graph that this source gives.
    pub fn node_count(&self) -> u32 {
        match &self.supply {
            Supply::Read(graph) => graph.node_count(),
            Supply::Fixed(fixed, _) => fixed.nodes() as u32,
            Supply::Random(random) => random.nodes() as u32,
        }
    }

    /// Whether every graph from this source has the shape.
    pub fn guarantees(&self, shape: Shape) -> bool {
        match (&self.supply, shape) {
            (_, Shape::Any | Shape::Connected) => true,
            _ if self.overlay.is_some() => self.overlay.map(Overlay::shape) == Some(shape),
            (Supply::Read(graph), _) => graph.is(shape),
            (Supply::Fixed(fixed, _), Shape::Tree) => fixed.edges() + 1 == fixed.nodes(),
            (Supply::Fixed(fixed, _), Shape::Ring) => fixed.is_ring(),
            (Supply::Fixed(fixed, _), Shape::Complete) => {
                fixed.edges() == fixed.nodes() * (fixed.nodes() - 1) / 2
            }
            (Supply::Random(random), Shape::Tree) => random.is_tree(),
            (Supply::Random(_), Shape::Ring | Shape::Complete) => false,
        }
    }

    /// What was merged, dropped or taken from the file, for the user to see.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// What the file gives each link.
    pub fn link_traits(&self) -> &LinkTable {
        &self.link_traits
    }

    /// Each value that a node attribute has in the file, with its nodes in rising order.
    pub fn nodes_by(&self, attribute: &str) -> Result<Vec<(String, Vec<NodeId>)>, Problem> {
        self.attributes.nodes_by(attribute, self.node_count())
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").field("nodes", &self.node_count()).finish_non_exhaustive()
    }
}
