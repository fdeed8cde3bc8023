use std::collections::BTreeMap;

use faultgap_kernel::{
    fault::{Effect, FaultModel, Interference, Target, Verdict, World},
    link::{Chance, Delay, Latency, Streak},
};
use faultgap_settings::{Problem, Within};
use faultgap_topology::LinkId;

use crate::span;

super::link_options!("The two ends, each a node or a group, for both directions. By default, every link.", Degrade {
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
    impairments: Vec<(Chance, Impairment)>,
});

#[derive(Clone)]
enum Impairment {
    Always(Verdict),
    Hold(Delay),
}

impl FaultModel for Degrade {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        let hold = match (&self.reorder_delay, self.reorder) {
            (Some(_), reorder) if reorder.is_none_or(|reorder| reorder.rate() == 0.0) => {
                return Err(Problem::unused("reorder_delay", "nothing is reordered"));
            }
            (Some(delay), _) => delay.prepare(target.files).within("reorder_delay")?,
            (None, _) => Delay::holding_back(target.unit),
        };
        for (key, chance, impairment) in [
            ("loss", self.loss, Impairment::Always(Verdict::Drop)),
            ("duplicate", self.duplicate, Impairment::Always(Verdict::Duplicate)),
            ("reorder", self.reorder, Impairment::Hold(hold)),
            ("corrupt", self.corrupt, Impairment::Always(Verdict::Garble)),
        ] {
            if let Some(chance) = chance {
                self.impairments.push((chance.check().within(key)?, impairment));
            }
        }
        if self.impairments.is_empty() {
            return Err(Problem::new("this fault does nothing")
                .hint("add `loss`, `duplicate`, `reorder` or `corrupt`"));
        }
        self.prepare_links(target)
    }

    fn strike(&self, world: &mut World) {
        let (links, span) = (self.selection().links(world), span::draw(&self.span, world));
        for (chance, impairment) in self.impairments.clone() {
            let mut streaks: BTreeMap<LinkId, Streak> = BTreeMap::new();
            let is_total = matches!(impairment, Impairment::Always(Verdict::Drop)) && chance.rate() == 1.0;
            let effect = if is_total { Effect::Block } else { Effect::Condition };
            let interference = Interference {
                garbles: matches!(impairment, Impairment::Always(Verdict::Garble)) && chance.rate() > 0.0,
                each_copy: !matches!(impairment, Impairment::Always(Verdict::Duplicate)),
                ..super::on(links.clone(), effect)
            };
            let rule = super::impose(world, interference, move |passage| {
                let streak =
                    if chance.has_memory() { streaks.entry(passage.link).or_default() } else { &mut None };
                let draws = &mut passage.draws();
                match &impairment {
                    _ if !chance.hits(streak, draws) => Verdict::Pass,
                    Impairment::Always(verdict) => *verdict,
                    Impairment::Hold(delay) => Verdict::Delay(delay.sample(draws)),
                }
            });
            rule.into_iter().for_each(|rule| span::lift_after(world, span, rule));
        }
    }
}
