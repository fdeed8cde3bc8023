use std::collections::BTreeMap;

use faultgap_kernel::fault::{Corruption, Damage, FaultModel, Scope, Target, Victims, World};
use faultgap_settings::{Anything, Problem, Value, Within, write};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Corrupt {
    /// The nodes to hit.
    nodes: Victims,
    /// Whether the transport's variables are hit too.
    scope: Scope,
    /// The protocol variables to hit. By default, all.
    variables: Option<Vec<String>>,
    /// What is added to a level, such as `x` on a tree. By default, up to the number of nodes either way.
    offset: Option<Offset>,
    /// Variables with the exact values to write, in place of random ones.
    #[schemars(with = "Option<BTreeMap<String, Anything>>")]
    values: Option<BTreeMap<String, Value>>,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
enum Offset {
    /// Up to this much, either way.
    #[serde(rename = "_scalar")]
    Within(i32),
    /// From the first to the second.
    #[serde(rename = "_list")]
    Between([i32; 2]),
}

impl Offset {
    fn range(self) -> (i64, i64) {
        match self {
            Self::Within(most) => (-i64::from(most), most.into()),
            Self::Between([least, most]) => (least.into(), most.into()),
        }
    }
}

impl FaultModel for Corrupt {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        super::check_victims(&self.nodes, self.variables.as_deref(), target)?;
        if let Some(values) = &self.values {
            values
                .keys()
                .try_for_each(|name| super::check_variable(name, target).within(name))
                .within("values")?;
            if values.is_empty() {
                return Err(Problem::at("values", "names no variable"));
            }
            if self.variables.is_some() || self.offset.is_some() {
                return Err(Problem::at("values", "leaves nothing for `variables` or `offset` to decide"));
            }
        }
        let is_hit =
            |name: &str| self.variables.as_ref().is_none_or(|named| named.iter().any(|named| named == name));
        let hits =
            |level: bool| target.variables.iter().any(|&(name, is_level)| is_level == level && is_hit(name));
        match self.offset.map(Offset::range) {
            Some(_) if !hits(true) => Err(Problem::unused("offset", "no variable that is hit is a level")),
            Some((least, most)) if least > most => Err(Problem::at("offset", "allows no value")
                .hint("write 3 for -3 to 3, or [least, most]; [-2, -2] is exactly -2")),
            Some((0, 0)) if !hits(false) => Err(Problem::at("offset", "is 0, so nothing would change")),
            _ => Ok(()),
        }
    }

    fn strike(&self, world: &mut World) {
        super::hit(world, self);
    }

    fn corruption(&self) -> Option<(&Victims, Corruption)> {
        let damage =
            self.offset.map(Offset::range).map_or(Damage::Redraw, |(least, most)| Damage::Shift(least, most));
        let damage = self.values.as_ref().map_or(damage, |values| Damage::Set(write(values)));
        let variables = self.variables.clone().unwrap_or_default();
        Some((&self.nodes, Corruption { damage, scope: self.scope, variables }))
    }
}
