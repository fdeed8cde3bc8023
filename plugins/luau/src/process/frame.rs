//! What a process is given in one trial. None of it needs a machine.

use std::{rc::Rc, sync::Arc};

use faultgap_kernel::Key;
use faultgap_process::Timer;
use faultgap_topology::{Graph, Port, Shape};

use super::{
    declaration::{Definition, Function},
    messages::{MessageKinds, ScriptMessage},
};
use crate::{constants::Constants, variables::Slot};

pub struct Frame {
    pub definition: Arc<Definition>,
    pub constants: Constants,
    pub slots: Vec<Slot>,
    pub kinds: Rc<MessageKinds>,
    /// A check runs on the machine, where all but a node's own fields can be frozen.
    pub is_checked: bool,
}

/// Why a handler runs.
#[derive(Clone, Copy)]
pub enum Call<'a> {
    Start,
    Message(Port, &'a ScriptMessage),
    Timer(Timer),
    Link(Port, bool),
}

impl Frame {
    /// It has no variables or messages yet.
    pub fn new(definition: &Arc<Definition>, graph: &Arc<Graph>, key: Key) -> Self {
        let (shape, has_leaders) = (definition.description.shape, definition.has(Function::IsLeader));
        let constants = Constants::new(graph, shape, has_leaders, key.named("constants"));
        Self {
            definition: definition.clone(),
            constants,
            slots: Vec::new(),
            kinds: Rc::default(),
            is_checked: false,
        }
    }

    /// Whether a node has this field from the start, and cannot change it. Off a ring, `left` and `right` are free.
    pub fn is_constant(&self, name: &str) -> bool {
        let is_ring = self.definition.description.shape == Shape::Ring;
        matches!(name, "index" | "id" | "degree" | "nodes" | "options")
            || (is_ring && matches!(name, "left" | "right"))
    }
}
