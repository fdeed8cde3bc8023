//! Protocols and fault models that users write in Luau.
//!
//! A script is checked when its scenario is planned. Its functions then run as [native code](compiled) where they can.
//! Otherwise a trial runs them in a virtual machine of its own, so nothing that ran earlier can change a result or
//! move a limit.

mod all;
mod columns;
mod compiled;
mod constants;
mod data;
mod embedded;
mod fault;
mod guarded;
mod names;
mod notes;
mod options;
mod process;
mod random;
mod script;
mod spelling;
mod variables;
mod vm;

use std::sync::Arc;

pub use compiled::calls_interpreted;
pub use embedded::Embedded;
use faultgap_kernel::fault::FaultEntry;
use faultgap_rules::{Protocol, ProtocolEntry};
use faultgap_settings::{Entry, Mapping, Problem};
pub use notes::on_note;
use script::{Kind, Loaded, Settings};

/// The version of the interface. A script names the one that it was written for.
const API: u32 = 1;

/// The interface's type definitions: the module that scripts require as `faultgap`.
pub const TYPES: &str = include_str!("../faultgap.luau");

/// `protocol: {kind: script, path: FILE}`.
pub fn protocol() -> ProtocolEntry {
    Entry::open("script", "Your own guarded rules or plain process, in Luau", |settings: Settings, files| {
        build_protocol(Loaded::open(settings, files)?)
    })
}

fn build_protocol(loaded: Loaded) -> Result<(Arc<dyn Protocol>, Mapping), Problem> {
    match loaded.kind {
        Kind::Protocol => guarded::protocol(loaded),
        Kind::Process => process::protocol(loaded),
        Kind::Fault => Err(misplaced(&loaded, "a fault", "list it under `faults`")),
    }
}

/// `faults: [{kind: script, path: FILE}]`.
pub fn fault() -> FaultEntry {
    Entry::open("script", "Your own fault model, in Luau", |settings: Settings, files| {
        let loaded = Loaded::open(settings, files)?;
        match loaded.kind {
            Kind::Fault => fault::model(loaded),
            Kind::Protocol | Kind::Process => Err(misplaced(&loaded, "a protocol", "name it as `protocol`")),
        }
    })
}

fn misplaced(loaded: &Loaded, what: &str, hint: &str) -> Problem {
    Problem::at("path", format!("{} is {what}", loaded.path())).hint(hint)
}
