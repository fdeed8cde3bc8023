//! A checked topology, ready to hand graphs to trials.

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use faultgap_settings::{Duration, Files, Probability, Problem, Within};
use rand::Rng;

use crate::{
    Graph, LinkId, Shape, Spec, file,
    generate::{Fixed, Random},
};

/// The largest graph that may be built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub nodes: u64,
    pub edges: u64,
}

impl Limits {
    /// Links are counted in 32 bits, and a file may list each edge in both directions.
    const CEILING: u64 = 1_000_000_000;

    pub(crate) fn check(self, nodes: u64, edges: u64) -> Result<(), Problem> {
        self.refuse_past(nodes, edges, "")
    }

    /// For a file that is only partly read.
    #[inline]
    pub(crate) fn check_so_far(self, nodes: u64, edges: u64) -> Result<(), Problem> {
        if nodes <= self.nodes && edges <= self.edges && nodes.max(edges) <= Self::CEILING {
            return Ok(());
        }
        self.refuse_past(nodes, edges, " or more")
    }

    fn refuse_past(self, nodes: u64, edges: u64, or_more: &str) -> Result<(), Problem> {
        for (what, count, limit) in [("nodes", nodes, self.nodes), ("edges", edges, self.edges)] {
            let limit = limit.min(Self::CEILING);
            if count > limit {
                let message = format!("{count}{or_more} {what} are past the limit of {limit}");
                return Err(Problem::new(message).hint(if count > Self::CEILING {
                    format!("no graph can have more than {} {what}", Self::CEILING)
                } else {
                    format!("use a smaller graph, or raise `limits.{what}`")
                }));
            }
        }
        Ok(())
    }
}

/// What a graph file says of one direction of an edge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LinkTraits {
    pub link: LinkId,
    pub latency: Option<Duration>,
    pub loss: Option<Probability>,
}

/// Gives each trial its graph. All of them are connected, and have the same nodes.
#[derive(Clone)]
pub struct Source {
    supply: Supply,
    notes: Vec<String>,
    link_traits: Vec<LinkTraits>,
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
        let fixed = |fixed: Result<Fixed, Problem>| {
            let fixed = fixed?;
            limits.check(fixed.nodes(), fixed.edges()).within(self.size_key())?;
            Ok(Source::new(Supply::Fixed(fixed, OnceLock::new())))
        };
        let random = |random: Result<Random, Problem>| {
            let random = random?;
            limits.check(random.nodes(), random.expected_edges()).within("nodes")?;
            Ok(Source::new(Supply::Random(random)))
        };
        match *self {
            Self::Ring { nodes } => fixed(Fixed::ring(nodes)),
            Self::Path { nodes } => fixed(Fixed::tree(nodes, 1)),
            Self::Star { nodes } => fixed(Fixed::tree(nodes, u32::MAX)),
            Self::KAryTree { nodes, arity } => fixed(Fixed::tree(nodes, arity)),
            Self::Caterpillar { nodes, legs } => fixed(Fixed::caterpillar(nodes, legs)),
            Self::Complete { nodes } => fixed(Fixed::complete(nodes)),
            Self::Grid(size) => fixed(Fixed::grid(size)),
            Self::Torus(size) => {
                // Factoring `nodes` is quick only within the limits.
                limits.check(size.nodes.unwrap_or(0), 0).within("nodes")?;
                fixed(Fixed::torus(size))
            }
            Self::Hypercube { nodes, dimensions } => fixed(Fixed::hypercube(nodes, dimensions)),
            Self::RandomTree { nodes } => random(Random::tree(nodes)),
            Self::Random { nodes, degree, probability } => {
                random(Random::uniform(nodes, degree, probability))
            }
            Self::Geometric { nodes, degree, radius } => random(Random::geometric(nodes, degree, radius)),
            Self::ScaleFree { nodes, attach } => random(Random::scale_free(nodes, attach)),
            Self::Edges { ref edges } => file::from_pairs(edges, limits).within("edges"),
            Self::File(ref spec) => file::load(spec, files, limits),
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
    fn new(supply: Supply) -> Self {
        Self { supply, notes: Vec::new(), link_traits: Vec::new() }
    }

    pub(crate) fn read(graph: Graph, notes: Vec<String>, link_traits: Vec<LinkTraits>) -> Self {
        Self { supply: Supply::Read(Arc::new(graph)), notes, link_traits }
    }

    /// A fixed graph is shared and draws nothing from `rng`.
    pub fn graph(&self, rng: &mut dyn Rng) -> Arc<Graph> {
        match &self.supply {
            Supply::Read(graph) => graph.clone(),
            Supply::Fixed(fixed, built) => built.get_or_init(|| Arc::new(fixed.build())).clone(),
            Supply::Random(random) => Arc::new(random.draw(rng)),
        }
    }

    /// Whether every trial gets the same graph.
    pub fn is_fixed(&self) -> bool {
        !matches!(self.supply, Supply::Random(_))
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
            (Supply::Read(graph), _) => graph.is(shape),
            (Supply::Fixed(fixed, _), Shape::Tree) => fixed.edges() + 1 == fixed.nodes(),
            (Supply::Fixed(fixed, _), Shape::Ring) => fixed.is_ring(),
            (Supply::Random(random), Shape::Tree) => random.is_tree(),
            (Supply::Random(_), Shape::Ring) => false,
        }
    }

    /// What was merged, dropped or taken from the file, for the user to see.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The links whose latency or loss the file gives, in rising order.
    pub fn link_traits(&self) -> &[LinkTraits] {
        &self.link_traits
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").field("nodes", &self.node_count()).finish_non_exhaustive()
    }
}
