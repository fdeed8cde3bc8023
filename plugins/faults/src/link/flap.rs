use faultgap_kernel::{
    Time,
    fault::{FaultModel, Target, World},
    link::{Delay, Latency},
};
use faultgap_settings::{Problem, Within};
use faultgap_topology::LinkId;

use crate::span::{self, Span};

super::link_options!("The two ends, each a node or a group, for both directions. By default, a random edge.", Flap {
    /// How long each cut lasts: a duration or a distribution.
    down: Latency,
    /// How long the link works between cuts.
    up: Latency,
    #[serde(skip)]
    phases: Option<[Delay; 2]>,
});

impl FaultModel for Flap {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        self.phases = Some([
            self.down.prepare(target.files).within("down")?,
            self.up.prepare(target.files).within("up")?,
        ]);
        self.prepare_links(target)?;
        match self.span.as_ref().and_then(Span::longest) {
            Some(longest) if longest <= self.down.shortest().0 => {
                Err(Problem::at("for", "ends before the first cut does, so nothing flaps").hint("use `cut`"))
            }
            _ => Ok(()),
        }
    }

    fn is_endless(&self) -> bool {
        self.span.is_none()
    }

    fn strike(&self, world: &mut World) {
        let links = self.selection().links_or_random(world);
        let end = span::draw_end(&self.span, world);
        if let Some(phases) = self.phases.clone() {
            cut(world, links, phases, end);
        }
    }
}

fn cut(world: &mut World, links: Vec<LinkId>, phases: [Delay; 2], end: Time) {
    let Some(rule) = super::block(world, links.clone()) else { return };
    let [down, up] = phases.each_ref().map(|spell| spell.sample(&mut world.draws()));
    world.after(down.min(end - world.now()), move |world| {
        world.lift(rule);
        if world.now() + up < end {
            world.new_episode();
            world.after(up, move |world| cut(world, links, phases, end));
        }
    });
}
