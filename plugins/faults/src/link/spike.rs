use faultgap_kernel::{
    fault::{Effect, FaultModel, Target, Verdict, World},
    link::{Delay, Latency},
};
use faultgap_settings::{Problem, Within};

super::link_options!("The two ends, for both directions. By default, every link.", Spike {
    /// What is added to each message's latency: a duration or a distribution.
    delay: Latency,
    #[serde(skip)]
    sampler: Option<Delay>,
});

impl FaultModel for Spike {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        self.sampler = Some(self.delay.prepare(target.files).within("delay")?);
        super::check(self.link(), self.span, target)
    }

    fn strike(&self, world: &mut World) {
        let Some(delay) = self.sampler.clone() else { return };
        let links = super::named(self.link(), world.graph());
        let rule = super::impose(world, super::on(links, Effect::Condition), move |passage| {
            Verdict::Delay(delay.sample(&mut passage.draws()))
        });
        crate::lift_after(world, self.span, rule);
    }
}
