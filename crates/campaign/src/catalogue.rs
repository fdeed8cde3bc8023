use faultgap_kernel::fault::FaultEntry;
#[cfg(feature = "luau")]
use faultgap_luau as scripts;
use faultgap_rules::ProtocolEntry;
use faultgap_settings::Problem;

/// The one table from names to protocols and fault models. The default has the built-in ones, and a later entry
/// replaces an earlier one of the same name.
#[derive(Clone)]
pub struct Catalogue {
    /// The choices for `protocol`.
    pub protocols: Vec<ProtocolEntry>,
    /// The choices for an entry of `faults`.
    pub faults: Vec<FaultEntry>,
}

impl Default for Catalogue {
    fn default() -> Self {
        let protocols = [
            faultgap_tree::protocols(),
            faultgap_ring::protocols(),
            faultgap_graph::protocols(),
            faultgap_raft::protocols(),
            faultgap_coordination::protocols(),
            #[cfg(feature = "luau")]
            faultgap_standard::protocols(),
        ];
        let mut catalogue = Self { protocols: protocols.concat(), faults: faultgap_faults::faults() };
        catalogue.protocols.push(scripts::protocol());
        catalogue.faults.push(scripts::fault());
        catalogue
    }
}

/// The refusal of scripts by a program that was built without them.
pub fn without_luau() -> Problem {
    Problem::new("this faultgap was built without Luau, so it cannot run scripts")
        .hint("build it with the cargo feature `luau`, which is on by default and needs a C++ compiler")
}

#[cfg(not(feature = "luau"))]
mod scripts {
    use std::collections::BTreeMap;

    use faultgap_settings::Entry;
    pub use protocol as fault;

    #[derive(serde::Deserialize, schemars::JsonSchema)]
    #[schemars(with = "BTreeMap<String, faultgap_settings::Anything>")]
    struct Ignored {}

    pub fn protocol<T>() -> Entry<T> {
        Entry::open("script", "Not in this build", |_: Ignored, _| Err(super::without_luau()))
    }
}
