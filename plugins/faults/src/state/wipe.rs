use faultgap_kernel::fault::{Corruption, Damage, FaultModel, Scope, Target, Victims, World};
use faultgap_settings::Problem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Wipe {
    /// The nodes to hit.
    nodes: Victims,
    /// Whether the transport's caches and tickets are emptied too.
    scope: Scope,
    /// The protocol variables to hit. By default, all.
    variables: Option<Vec<String>>,
}

impl FaultModel for Wipe {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        super::check_victims(&self.nodes, self.variables.as_deref(), target)
    }

    fn strike(&self, world: &mut World) {
        super::hit(world, self);
    }

    fn corruption(&self) -> Option<(&Victims, Corruption)> {
        let variables = self.variables.clone().unwrap_or_default();
        Some((&self.nodes, Corruption { damage: Damage::Wipe, scope: self.scope, variables }))
    }
}
