use faultgap_kernel::fault::{FaultModel, Target, World};
use faultgap_settings::Problem;

use crate::span;

super::link_options!(
    "The two ends, each a node or a group, for both directions. By default, a random edge.",
    Cut {}
);

impl FaultModel for Cut {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        self.prepare_links(target)
    }

    fn strike(&self, world: &mut World) {
        let links = self.selection().links_or_random(world);
        if let Some(rule) = super::block(world, links) {
            let span = span::draw(&self.span, world);
            span::lift_after(world, span, rule);
        }
    }
}
