//! Generators that draw nothing.

use faultgap_settings::Problem;

use super::{at_least, both_given, pairs_among};
use crate::{Graph, Lattice, Shape};

#[derive(Clone, Copy)]
pub(crate) enum Fixed {
    Ring {
        nodes: u64,
    },
    /// Paths and stars are the two extremes of `arity`.
    Tree {
        nodes: u64,
        arity: u32,
    },
    Caterpillar {
        nodes: u64,
        legs: u32,
    },
    Complete {
        nodes: u64,
    },
    Grid {
        nodes: u64,
        columns: u64,
    },
    Torus {
        nodes: u64,
        columns: u64,
    },
    Hypercube {
        dimensions: u32,
    },
}

impl Fixed {
    pub fn ring(nodes: u64) -> Result<Self, Problem> {
        Ok(Self::Ring { nodes: at_least("nodes", nodes, 3)? })
    }

    pub fn tree(nodes: u64, arity: u32) -> Result<Self, Problem> {
        at_least("arity", arity, 1)?;
        Ok(Self::Tree { nodes: at_least("nodes", nodes, 1)?, arity })
    }

    pub fn caterpillar(nodes: u64, legs: u32) -> Result<Self, Problem> {
        Ok(Self::Caterpillar { nodes: at_least("nodes", nodes, 1)?, legs })
    }

    pub fn complete(nodes: u64) -> Result<Self, Problem> {
        Ok(Self::Complete { nodes: at_least("nodes", nodes, 1)? })
    }

    pub fn grid(size: Lattice) -> Result<Self, Problem> {
        let (nodes, columns) = size.resolve(1, |nodes| (nodes - 1).isqrt() + 1)?;
        match size.rows {
            Some(rows) if nodes.div_ceil(columns) != u64::from(rows) => {
                Err(Problem::at("rows", format!("{nodes} nodes do not make {rows} rows"))
                    .hint("only the last row may be short; give `columns` instead"))
            }
            _ => Ok(Self::Grid { nodes, columns }),
        }
    }

    pub fn torus(size: Lattice) -> Result<Self, Problem> {
        let squarest =
            |nodes: u64| nodes / (1..=nodes.isqrt()).rfind(|&rows| nodes.is_multiple_of(rows)).unwrap_or(1);
        let (nodes, columns) = size.resolve(3, squarest)?;
        let rows = size.rows.map_or(nodes / columns, u64::from);
        if rows * columns != nodes || rows.min(columns) < 3 {
            return Err(Problem::at("nodes", format!("{nodes} nodes do not fill a torus"))
                .hint("`nodes` must be rows times columns, with at least 3 of each"));
        }
        Ok(Self::Torus { nodes, columns })
    }

    pub fn hypercube(nodes: Option<u64>, dimensions: Option<u32>) -> Result<Self, Problem> {
        match (nodes, dimensions) {
            (Some(_), Some(_)) => Err(both_given("dimensions", "nodes")),
            (None, None) => Err(Problem::new("the size is missing").hint("add `nodes` or `dimensions`")),
            (None, Some(dimensions)) => Ok(Self::Hypercube { dimensions }),
            (Some(nodes), None) if nodes.is_power_of_two() => {
                Ok(Self::Hypercube { dimensions: nodes.ilog2() })
            }
            (Some(nodes), None) => Err(Problem::at("nodes", format!("{nodes} is not a power of two"))
                .hint("a hypercube has 2, 4, 8, 16, ... nodes")),
        }
    }

    pub fn nodes(self) -> u64 {
        match self {
            Self::Ring { nodes }
            | Self::Tree { nodes, .. }
            | Self::Caterpillar { nodes, .. }
            | Self::Complete { nodes }
            | Self::Grid { nodes, .. }
            | Self::Torus { nodes, .. } => nodes,
            Self::Hypercube { dimensions } => 2u64.saturating_pow(dimensions),
        }
    }

    pub fn edges(self) -> u64 {
        let nodes = self.nodes();
        match self {
            Self::Ring { .. } => nodes,
            Self::Tree { .. } | Self::Caterpillar { .. } => nodes - 1,
            Self::Complete { .. } => pairs_among(nodes),
            Self::Grid { columns, .. } => {
                (nodes - nodes.div_ceil(columns)).saturating_add(nodes.saturating_sub(columns))
            }
            Self::Torus { .. } => nodes.saturating_mul(2),
            Self::Hypercube { dimensions } => nodes.saturating_mul(dimensions.into()) / 2,
        }
    }

    /// Other generators give a ring only as a triangle or a square.
    pub fn is_ring(self) -> bool {
        matches!(self, Self::Ring { .. }) || (self.nodes() <= 4 && self.build().is(Shape::Ring))
    }

    pub fn build(self) -> Graph {
        let n = self.nodes() as u32;
        match self {
            Self::Ring { .. } => Graph::from_edges(n, (1..n).map(|a| (a - 1, a)).chain([(0, n - 1)])),
            Self::Tree { arity, .. } => {
                Graph::from_edges(n, (1..n).map(|child| ((child - 1) / arity, child)))
            }
            Self::Caterpillar { legs, .. } => {
                let spine = n.div_ceil(legs.saturating_add(1));
                let parent = |a| if a < spine { a - 1 } else { (a - spine) / legs };
                Graph::from_edges(n, (1..n).map(|a| (parent(a), a)))
            }
            Self::Complete { .. } => Graph::from_edges(n, (0..n).flat_map(|b| (0..b).map(move |a| (a, b)))),
            Self::Grid { columns, .. } => {
                let columns = columns as u32;
                let across = (0..n).filter(|a| a % columns != 0).map(|a| (a - 1, a));
                Graph::from_edges(n, across.chain((columns..n).map(|a| (a - columns, a))))
            }
            Self::Torus { columns, .. } => {
                let columns = columns as u32;
                let across = (0..n).map(|a| (a, a - a % columns + (a + 1) % columns));
                Graph::from_edges(n, across.chain((0..n).map(|a| (a, (a + columns) % n))))
            }
            Self::Hypercube { dimensions } => {
                // Setting a bit that is set already makes a self-loop, which is dropped.
                Graph::from_edges(n, (0..n).flat_map(|a| (0..dimensions).map(move |bit| (a, a | 1 << bit))))
            }
        }
    }
}

impl Lattice {
    /// The numbers of nodes and of columns.
    fn resolve(self, least_side: u64, columns_for: impl Fn(u64) -> u64) -> Result<(u64, u64), Problem> {
        let nodes = self.nodes.map(|nodes| at_least("nodes", nodes, least_side * least_side)).transpose()?;
        let rows = self.rows.map(|rows| at_least("rows", rows, least_side)).transpose()?;
        let columns = self.columns.map(|columns| at_least("columns", columns, least_side)).transpose()?;
        match (nodes, rows, columns) {
            (Some(nodes), None, None) => Ok((nodes, columns_for(nodes))),
            (Some(nodes), Some(rows), None) => Ok((nodes, nodes.div_ceil(rows))),
            (Some(nodes), None, Some(columns)) => Ok((nodes, columns)),
            (None, Some(rows), Some(columns)) => Ok((rows * columns, columns)),
            (Some(_), Some(_), Some(_)) => {
                Err(Problem::at("nodes", "`rows` and `columns` already set the size")
                    .hint("keep two of the three"))
            }
            (None, ..) => {
                Err(Problem::new("the size is missing").hint("add `nodes`, or both `rows` and `columns`"))
            }
        }
    }
}
