//! Networks as scenarios describe them: layers of settings, groups, jitter, measured delays and queues.

mod equal;
mod groups;
mod inert;
mod queues;
mod samples;
mod yaml;

use faultgap_tests::{Sandbox, Trials};

/// Writes a file, and gives its path as a scenario would.
fn file(sandbox: &Sandbox, name: &str, text: &str) -> String {
    sandbox.write(name, text);
    format!("'{}'", sandbox.path(name).display())
}

/// All that a cell's trials measured, in a form in which empty values are equal.
fn rows(cell: &Trials) -> Vec<String> {
    cell.rows.iter().map(|row| format!("{:?} {:?} {:?}", row.outcome, row.values, row.episodes)).collect()
}
