//! Changes to the graph. Unlike cuts and crashes, the nodes next to them know at once.

mod join;
mod leave;
mod link_down;
mod link_up;

pub use join::Join;
pub use leave::Leave;
pub use link_down::LinkDown;
pub use link_up::LinkUp;
