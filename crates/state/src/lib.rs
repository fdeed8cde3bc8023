//! The schema of a node's state. Knows nothing of guarded rules or processes.
//!
//! A protocol declares each [`Variable`] once. A variable covers a run of integer slots, and a node's variables lie end
//! to end. A [`Layout`] draws, damages, reads and shows those slots for any protocol. A [`State`] is the same values in
//! the protocol's own types, which [`state!`] declares, or plain [`Slots`] if they are known only at run time.

mod combinations;
mod damage;
mod domain;
mod field;
mod identifiers;
mod layout;
mod macros;
mod per_port;
mod scalar;
mod starts;
mod state;
mod text;
mod variable;

pub use combinations::Combinations;
pub use damage::Redraw;
pub use domain::{Domain, Node};
pub use field::Field;
pub use identifiers::{IdentifierChoice, Identifiers};
pub use layout::{Layout, Part, Slot};
pub use per_port::PerPort;
pub use scalar::{Pointer, Pointing, Scalar};
pub use starts::{given_states, initial_states, random_state, random_states};
pub use state::{Slots, State, level_distance};
pub use variable::{Copied, Form, Role, Variable, runs, width};

/// What the macros' code refers to.
#[doc(hidden)]
pub mod __private {
    pub use faultgap_settings::Problem;
    pub use serde;

    pub use crate::{
        field::{Cursor, check_count, most_important},
        macros::read_named,
    };
}
