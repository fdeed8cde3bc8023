//! What authors of protocols and fault models need. The built-in ones use nothing else.

/// Guarded rules.
pub mod rules {
    pub use faultgap_rules::{
        All, Choices, Description, Domain, ExecutionSettings, Field, Form, Identifiers, Input, Invariant,
        Layout, Marks, Model, Move, Neighbour, Neighbours, Node, PerPort, Pointer, Pointing, Protocol,
        ProtocolEntry, Recurrence, Role, Rules, Scalar, Setup, Slots, State, Totals, Variable, Wiring,
        columns, entry, named, random_rooting, state,
    };
}

/// Processes: the handlers of one node. Their variables and their description are those of [`rules`].
pub mod process {
    pub use faultgap_process::{
        All, Draws, Handlers, Kinds, Me, Outbox, Tests, Time, Timer, entry, messages, protocol,
    };
}

/// The clock and the random streams, and the low level beneath a [`process`].
pub mod kernel {
    pub use faultgap_kernel::{
        Ending, Key, Message, Network, Process, Record, Simulation, Stage, Status, Stream, Subject, System,
        Time, Timer, channel, prefetch,
        trace::{TimerEvent, TraceEvent},
    };

    /// Fault models.
    pub mod fault {
        pub use faultgap_kernel::fault::{
            Bit, Carrier, Corruption, Damage, Disturbance, FaultEntry, FaultModel, Mode, Passage, Recovery,
            RuleId, Scope, Side, Target, Verdict, Victims, World, entry,
        };
    }

    /// Options that describe links.
    pub mod link {
        pub use faultgap_kernel::link::{Chance, Delay, Latency, LinkChoice, Streak};
    }
}

/// Options, and the problems that refuse them.
pub mod settings {
    pub use faultgap_settings::{
        Anything, Duration, Entry, Files, Mapping, NoOptions, Probability, Problem, Value, Within, inline,
        read, write,
    };
}

/// The network's graph.
pub mod topology {
    pub use faultgap_topology::{Forest, Graph, Lattice, LinkId, NodeId, NodeName, Port, Shape, Spec};
}
