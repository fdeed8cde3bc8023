//! Finds the line that gave a variable a value that it cannot hold.
//!
//! A node is a plain table, so such a value is found only when the host next reads the node. The trial is then run again
//! [in detail](whereabouts::in_detail), and this time that node is read after each line of its handlers.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
};

use faultgap_kernel::whereabouts;
use faultgap_topology::NodeId;

use crate::vm::{Answer, Host, Result, Site, Values};

thread_local! {
    /// The nodes at which this thread has found such a value. Only those are read so often.
    static SUSPECTS: RefCell<BTreeSet<NodeId>> = RefCell::default();
}

/// What one machine knows of such values. Lines are written as `FILE:LINE`.
#[derive(Default)]
pub struct Misfits {
    /// For each node and variable that holds one: what is wrong, and the line after which it was.
    pub assigned: BTreeMap<(NodeId, &'static str), (String, String)>,
    /// For each variable that has held one, the line that declares it.
    pub declared: BTreeMap<&'static str, String>,
}

pub fn suspect(node: NodeId) {
    SUSPECTS.with_borrow_mut(|suspects| suspects.insert(node));
    whereabouts::offer_detail(true);
}

pub fn is_followed(node: NodeId) -> bool {
    whereabouts::is_in_detail() && SUSPECTS.with_borrow(|suspects| suspects.contains(&node))
}

/// Serves a handler as `host` does, and calls `after_line` with each line that has run.
pub struct Following<'a> {
    pub host: &'a mut dyn Host,
    pub after_line: &'a dyn Fn(&Site),
    pub line: Option<Site>,
}

impl Host for Following<'_> {
    fn serve(&mut self, function: &'static str, arguments: Values) -> Result<Answer> {
        self.host.serve(function, arguments)
    }

    fn note_step(&mut self, next: Site) {
        if self.line.as_ref() != Some(&next) {
            self.line.replace(next).iter().for_each(self.after_line);
        }
    }
}
