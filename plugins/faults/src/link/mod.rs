//! Faults of links, of which their ends are told nothing. All act on a message as it is sent.

mod cut;
mod degrade;
mod flap;
mod partition;
mod spike;

pub use cut::Cut;
pub use degrade::Degrade;
use faultgap_kernel::{
    fault::{Effect, Interference, Passage, RuleId, Target, Verdict, World},
    link::LinkChoice,
};
use faultgap_settings::{Duration, Problem};
use faultgap_topology::{Graph, LinkId};
pub use flap::Flap;
pub use partition::Partition;
use rand::RngExt;
pub use spike::Spike;

/// Declares the options of a link fault: the keys that name a link, the fault's own, and `for`.
macro_rules! link_options {
    ($unnamed:literal, $name:ident { $($own:tt)* }) => {
        #[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            #[doc = $unnamed]
            between: Option<[faultgap_topology::NodeName; 2]>,
            /// The sender, for one direction.
            from: Option<faultgap_topology::NodeName>,
            /// The receiver, for one direction.
            to: Option<faultgap_topology::NodeName>,
            $($own)*
            /// How long it lasts. By default, for ever.
            #[serde(rename = "for")]
            span: Option<faultgap_settings::Duration>,
        }

        impl $name {
            fn link(&self) -> faultgap_kernel::link::LinkChoice<'_> {
                faultgap_kernel::link::LinkChoice { between: &self.between, from: &self.from, to: &self.to }
            }
        }
    };
}
use link_options;

fn check(link: LinkChoice, span: Option<Duration>, target: &Target) -> Result<(), Problem> {
    target.need_messages()?;
    check_link(link, target)?;
    crate::check_span(span)
}

pub fn check_link(link: LinkChoice, target: &Target) -> Result<(), Problem> {
    if link.between.is_some() || link.from.is_some() {
        target.need_fixed_edges()?;
    }
    link.resolve(target.graph).map(drop)
}

fn named(link: LinkChoice, graph: &Graph) -> Vec<LinkId> {
    link.resolve(graph).expect("the link was checked")
}

/// The directions named, or else both directions of a random edge that is there.
pub fn named_or_random(link: LinkChoice, world: &mut World) -> Vec<LinkId> {
    let (graph, mut draws) = (world.graph(), world.draws());
    let named = named(link, graph);
    if !named.is_empty() || graph.link_count() == 0 {
        return named;
    }
    let guesses = (0..64 * graph.link_count() as u64).map(|_| draws.random_range(0..graph.link_count()));
    guesses
        .filter(|&link| world.is_linked(link))
        .take(1)
        .flat_map(|link| [link, graph.reverse(link)])
        .collect()
}

/// What a rule on `links`, or on every link if that is empty, says of itself. It garbles nothing.
fn on(links: Vec<LinkId>, effect: Effect) -> Interference {
    let links = Some(links).filter(|links| !links.is_empty());
    Interference { effect, links, garbles: false, each_copy: false }
}

/// Puts a rule in force, and blames the ends of its links.
fn impose(
    world: &mut World,
    interference: Interference,
    rule: impl FnMut(&mut Passage) -> Verdict + 'static,
) -> RuleId {
    if interference.links.is_none() {
        world.graph().nodes().for_each(|node| world.blame(node));
    }
    world.interfere(interference, rule)
}

/// Drops all that is sent on `links`.
fn block(world: &mut World, links: Vec<LinkId>) -> RuleId {
    impose(world, on(links, Effect::Block), |_| Verdict::Drop)
}
