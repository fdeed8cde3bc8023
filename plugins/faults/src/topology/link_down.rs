use faultgap_kernel::{
    fault::{FaultModel, Target, World},
    link::LinkChoice,
};
use faultgap_settings::{Duration, Problem};
use faultgap_topology::NodeName;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LinkDown {
    /// The edge's ends. By default, a random edge.
    between: Option<[NodeName; 2]>,
    /// How long until it is back. By default, it never is.
    #[serde(rename = "for")]
    span: Option<Duration>,
}

impl LinkDown {
    fn edge(&self) -> LinkChoice<'_> {
        LinkChoice { between: &self.between, from: &None, to: &None }
    }
}

impl FaultModel for LinkDown {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        target.need_links()?;
        crate::link::check_link(self.edge(), target)?;
        crate::check_span(self.span)
    }

    fn strike(&self, world: &mut World) {
        if let Some(&link) = crate::link::named_or_random(self.edge(), world).first() {
            world.unlink(link);
            crate::end_after(world, self.span, move |world| world.relink(link));
        }
    }
}
