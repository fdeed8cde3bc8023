//! Graphs in compact form, their generators and their file readers. Knows nothing of simulation.
//!
//! A [`Spec`] is what a scenario says. [`Spec::prepare`] checks it and gives a [`Source`] of [`Graph`]s.

mod diameter;
mod file;
mod generate;
mod graph;
mod groups;
mod layout;
mod limits;
mod links;
mod lookup;
mod names;
mod overlay;
mod parts;
mod shape;
mod source;
mod spec;

pub use file::{FileSummary, LatencyMatrix, MatrixSpec, Part, describe};
pub use graph::{Graph, LinkId, Port};
pub use groups::GroupSettings;
pub use layout::layout;
pub use limits::Limits;
pub use links::{LinkTable, LinkTraits};
pub use names::{Groups, Names, NodeId, NodeName};
pub use shape::{Forest, Shape};
pub use source::Source;
pub use spec::{
    BandwidthFrom, Component, FileSpec, Format, JitterFrom, LatencyFrom, Lattice, LossFrom, Overlay,
    RateUnit, Repeats, Separator, Spec, TimeUnit,
};
