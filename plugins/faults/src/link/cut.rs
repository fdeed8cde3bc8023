use faultgap_kernel::fault::{FaultModel, Target, World};
use faultgap_settings::Problem;

super::link_options!("The two ends, for both directions. By default, a random edge.", Cut {});

impl FaultModel for Cut {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        super::check(self.link(), self.span, target)
    }

    fn strike(&self, world: &mut World) {
        let links = super::named_or_random(self.link(), world);
        if !links.is_empty() {
            let rule = super::block(world, links);
            crate::lift_after(world, self.span, rule);
        }
    }
}
