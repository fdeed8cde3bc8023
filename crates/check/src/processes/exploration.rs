//! What to explore, and why that may give no answer.

use std::fmt;

use faultgap_rules::actors::{Actors, Stopped};
use faultgap_topology::{Graph, LinkId};
use serde::Serialize;

use crate::{Limit, Limits, Watch};

/// With more nodes and links than this, the rows that a limit allows might not fit in memory.
pub const MOST_PLACES: u32 = 47;

/// What one run may have.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Bounds {
    /// Timers that fire, at all nodes together.
    pub timers: u32,
    /// Arrivals of a message that has arrived before.
    pub duplicates: u32,
    pub crashes: u32,
    /// Events of all kinds, after the nodes have started. `None` is any number.
    pub steps: Option<u32>,
}

impl fmt::Display for Bounds {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let counts = [
            (self.steps, "step", "steps"),
            (Some(self.timers), "timeout", "timeouts"),
            (Some(self.duplicates), "duplicate", "duplicates"),
            (Some(self.crashes), "crash", "crashes"),
        ];
        let words = |(count, one, many): (Option<u32>, _, _)| {
            Some(format!("{} {}", count?, if count? == 1 { one } else { many }))
        };
        write!(formatter, "at most {}", counts.into_iter().filter_map(words).collect::<Vec<_>>().join(", "))
    }
}

/// A process on one network, and how far to follow it.
pub struct Exploration<'a> {
    pub graph: &'a Graph,
    /// Each thread makes its own.
    pub actors: &'a (dyn Fn() -> Box<dyn Actors> + Sync),
    /// Whether a link delivers in the order sent.
    pub keeps_order: &'a (dyn Fn(LinkId) -> bool + Sync),
    pub bounds: Bounds,
    pub limits: Limits,
    pub watch: Watch<'a>,
}

/// Why there is no answer.
#[derive(Clone, Debug, PartialEq)]
pub enum Unexplored {
    /// The nodes and twice the edges are more than [`MOST_PLACES`].
    TooLarge,
    /// The runs of up to this many steps pass a limit.
    RanOut(Limit, u32),
    Process(Stopped),
    Interrupted,
}
