//! Each number means what `docs/metrics.md` says, for any protocol and any mix of faults.

mod aims;
mod endings;
mod generated;
mod laws;
mod processes;
mod recount;
mod repairs;
mod strikes;

use crate::scripts::{plan_of, run_script, striking, try_plan};

const TREE: &str =
    "protocol: xu-srimani\ntopology: {kind: random-tree, nodes: 24}\nstart: legitimate\ntrials: 12\n";
const PATH: &str = "protocol: xu-srimani\ntopology: {kind: path, nodes: 9}\nstart: legitimate\ntrials: 4\n";
const SCRIPT: &str = "protocol: {kind: script, path: s.luau}\n";
