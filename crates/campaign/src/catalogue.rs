use faultgap_kernel::fault::FaultEntry;
use faultgap_rules::ProtocolEntry;

/// The one table from names to protocols and fault models. The default has the built-in ones.
#[derive(Clone)]
pub struct Catalogue {
    pub protocols: Vec<ProtocolEntry>,
    pub faults: Vec<FaultEntry>,
}

impl Default for Catalogue {
    fn default() -> Self {
        let protocols = [
            faultgap_tree::protocols(),
            faultgap_ring::protocols(),
            faultgap_graph::protocols(),
            faultgap_coordination::protocols(),
        ];
        Self { protocols: protocols.concat(), faults: faultgap_faults::faults() }
    }
}
