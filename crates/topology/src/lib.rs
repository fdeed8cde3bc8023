//! Graphs in compact form, their generators and their file readers. Knows nothing of time.

mod graph;
mod names;
mod shape;

pub use graph::{Graph, LinkId, NodeId, Port};
pub use names::{Names, NodeName};
pub use shape::{Forest, Shape};
