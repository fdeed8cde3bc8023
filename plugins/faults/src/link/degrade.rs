use faultgap_kernel::{
    fault::{FaultModel, Target, Verdict, World},
    link::{Chance, Delay, Latency, Streak},
};
use faultgap_settings::{Problem, Within};

super::link_options!("The two ends, for both directions. By default, every link.", Degrade {
    /// Which messages are lost, on top of `network.loss`.
    loss: Option<Chance>,
    /// Which messages are sent twice.
    duplicate: Option<Chance>,
    /// Which messages are held back.
    reorder: Option<Chance>,
    /// How long they are held back. By default, uniform up to ten mean latencies.
    reorder_delay: Option<Latency>,
    /// Which messages arrive with wrong contents.
    corrupt: Option<Chance>,
    #[serde(skip)]
    effects: Vec<(Chance, Effect)>,
});

#[derive(Clone)]
enum Effect {
    Always(Verdict),
    Hold(Delay),
}

impl FaultModel for Degrade {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        let hold = match (&self.reorder_delay, self.reorder) {
            (Some(_), None) => return Err(Problem::unused("reorder_delay", "there is no `reorder`")),
            (Some(delay), _) => delay.prepare(target.files).within("reorder_delay")?,
            (None, _) => Delay::holding_back(target.unit),
        };
        for (key, chance, effect) in [
            ("loss", self.loss, Effect::Always(Verdict::Drop)),
            ("duplicate", self.duplicate, Effect::Always(Verdict::Duplicate)),
            ("reorder", self.reorder, Effect::Hold(hold)),
            ("corrupt", self.corrupt, Effect::Always(Verdict::Garble)),
        ] {
            if let Some(chance) = chance {
                self.effects.push((chance.check().within(key)?, effect));
            }
        }
        if self.effects.is_empty() {
            return Err(Problem::new("this fault does nothing")
                .hint("add `loss`, `duplicate`, `reorder` or `corrupt`"));
        }
        super::check(self.link(), self.span, target)
    }

    fn strike(&self, world: &mut World) {
        for (chance, effect) in self.effects.clone() {
            let mut streaks: Vec<Streak> = vec![None; world.graph().link_count() as usize];
            let links = super::named(self.link(), world.graph());
            let rule = super::impose(world, links, move |passage| {
                let draws = &mut passage.draws();
                match &effect {
                    _ if !chance.hits(&mut streaks[passage.link as usize], draws) => Verdict::Pass,
                    Effect::Always(verdict) => *verdict,
                    Effect::Hold(delay) => Verdict::Delay(delay.sample(draws)),
                }
            });
            crate::lift_after(world, self.span, rule);
        }
    }
}
