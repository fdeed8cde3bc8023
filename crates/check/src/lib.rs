//! Exhaustive checking and worst-case search. Knows nothing of any one protocol, or of scenarios.
//!
//! # A protocol is a graph
//!
//! A *configuration* gives every variable of every node a value, and is held as a *row* of integers. In a configuration,
//! the daemon has some *actions*: which nodes move, and by which rules. If the rules throw coins, an action has several
//! *outcomes*, and each outcome is a configuration again. So the protocol on one network is a graph, and each question
//! about it is a question about paths.
//!
//! A configuration is *settled* if it is legitimate and, in a protocol that falls silent, no node is enabled. The protocol
//! converges if the configurations that are not settled hold no dead end, and no cycle in which the daemon can stay. Its
//! worst case is then the longest path to a settled one.
//!
//! # How a check goes
//!
//! 1. A [`Machine`] holds the protocol's rules on one network under one daemon. It can be given any row, and says what
//!    each node would do there.
//! 2. `space` gives each configuration a number, and works out its steps when asked. Edges are not stored, since they
//!    would take many times the memory of the configurations.
//! 3. `analysis` searches depth first from every start. On the way back, each configuration gets a *record* of its most
//!    steps, moves and rounds, and of its expected steps. That follows from the records of its successors, or on a cycle
//!    from a system of equations.
//! 4. `containment` does the same from all that a fault makes of a settled configuration, and measures how far the
//!    changes spread. `properties` asks the protocol's own invariants and recurring steps along every path.
//!
//! A [`Question`] asks for these. Where the graph is too large, [`search`] looks for long paths in it. Protocols of
//! messages have configurations of another kind, which [`processes`] explores. Both kinds are kept in `rows`.
//!
//! # What always holds
//!
//! - Whatever is said to be possible comes with a [`Case`], which is a run that the rules themselves have made.
//! - A shortcut, such as counting rotations as one, is taken only after it has been tested on the rules in hand.
//! - Work that reaches a [limit](Limits) is [`Unfinished`], and gives no verdict.
//! - The number of threads changes no answer and no case. It does change the numbers of hashed rows, so nothing that is
//!   reported may depend on their order.

mod adversary;
mod analysis;
mod case;
mod choices;
mod containment;
mod derived;
mod examine;
pub mod graphs;
mod legitimate_starts;
mod levels;
mod limits;
mod machine;
mod measure;
mod probe;
pub mod processes;
mod properties;
mod resources;
mod rows;
pub mod search;
mod slot;
mod space;

pub use adversary::{Adversary, Fairness};
pub use analysis::{Census, Class, Estimate, Flaw, Stabilization, Tokens, Within};
pub use case::{Case, Step};
pub use choices::{Draw, Purpose};
pub use containment::{Containment, Faults, MOST_NODES};
pub use examine::{Answer, Question};
pub use legitimate_starts::LegitimateStarts;
pub use limits::{Limit, Limits, Unfinished, Watch};
pub use machine::Machine;
pub use measure::{Measure, Worst};
pub use properties::{Beginning, Breach, Properties, properties};
pub use resources::Resources;
pub use space::admit;
