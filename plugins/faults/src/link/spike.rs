use faultgap_kernel::{
    fault::{Effect, FaultModel, Passage, Target, Verdict, World},
    link::{Delay, Latency},
};
use faultgap_settings::{Problem, Within};

use crate::span;

super::link_options!("The two ends, each a node or a group, for both directions. By default, every link.", Spike {
    /// What is added to each message's latency: a duration or a distribution.
    delay: Latency,
    #[serde(skip)]
    sampler: Option<Delay>,
});

impl FaultModel for Spike {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        self.sampler = Some(self.delay.prepare(target.files).within("delay")?);
        self.prepare_links(target)
    }

    fn strike(&self, world: &mut World) {
        let Some(delay) = self.sampler.clone() else { return };
        let (links, span) = (self.selection().links(world), span::draw(&self.span, world));
        let hold = move |passage: &mut Passage| Verdict::Delay(delay.sample(&mut passage.draws()));
        if let Some(rule) = super::impose(world, super::on(links, Effect::Condition), hold) {
            span::lift_after(world, span, rule);
        }
    }
}
