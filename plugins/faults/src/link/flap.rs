use faultgap_kernel::{
    Time,
    fault::{FaultModel, Target, World},
    link::{Delay, Latency},
};
use faultgap_settings::{Problem, Within};
use faultgap_topology::LinkId;

super::link_options!("The two ends, for both directions. By default, a random edge.", Flap {
    /// How long each cut lasts: a duration or a distribution.
    down: Latency,
    /// How long the link works between cuts.
    up: Latency,
    #[serde(skip)]
    spells: Option<[Delay; 2]>,
});

impl FaultModel for Flap {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        self.spells = Some([
            self.down.prepare(target.files).within("down")?,
            self.up.prepare(target.files).within("up")?,
        ]);
        super::check(self.link(), self.span, target)
    }

    fn is_endless(&self) -> bool {
        self.span.is_none()
    }

    fn strike(&self, world: &mut World) {
        let links = super::named_or_random(self.link(), world);
        let end = crate::end_of(world, self.span);
        if let Some(spells) = self.spells.clone().filter(|_| !links.is_empty()) {
            cut(world, links, spells, end);
        }
    }
}

fn cut(world: &mut World, links: Vec<LinkId>, spells: [Delay; 2], end: Time) {
    let rule = super::block(world, links.clone());
    let [down, up] = spells.each_ref().map(|spell| spell.sample(&mut world.draws()));
    world.after(down.min(end - world.now()), move |world| {
        world.lift(rule);
        if world.now() + up < end {
            world.new_episode();
            world.after(up, move |world| cut(world, links, spells, end));
        }
    });
}
