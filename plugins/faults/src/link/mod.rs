//! Faults of links, of which their ends are told nothing. All act on a message as it is sent.

mod cut;
mod degrade;
mod flap;
mod partition;
mod selection;
mod spike;

pub use cut::Cut;
pub use degrade::Degrade;
use faultgap_kernel::fault::{Effect, Interference, Passage, RuleId, Verdict, World};
use faultgap_topology::LinkId;
pub use flap::Flap;
pub use partition::Partition;
pub use selection::{Direction, LinkSelection};
pub use spike::Spike;

/// Declares the options of a link fault: the keys that aim it, the fault's own, and `for`.
macro_rules! link_options {
    ($unnamed:literal, $name:ident { $($own:tt)* }) => {
        #[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            #[doc = $unnamed]
            between: Option<[faultgap_topology::NodeName; 2]>,
            /// The sender, or a group of them, for one direction.
            from: Option<faultgap_topology::NodeName>,
            /// The receiver, or a group of them, for one direction.
            to: Option<faultgap_topology::NodeName>,
            /// Or the nodes whose links it hits.
            nodes: Option<faultgap_kernel::fault::Victims>,
            /// Which way, for `nodes`. By default, both.
            direction: Option<super::Direction>,
            $($own)*
            /// How long it lasts. By default, for ever.
            #[serde(rename = "for")]
            span: Option<crate::span::Span>,
        }

        impl $name {
            fn selection(&self) -> super::LinkSelection<'_> {
                let ends = faultgap_kernel::link::LinkChoice { between: &self.between, from: &self.from, to: &self.to };
                super::LinkSelection { ends, nodes: &self.nodes, direction: self.direction }
            }

            fn prepare_links(&mut self, target: &Target) -> Result<(), Problem> {
                target.need_messages()?;
                self.selection().check(target)?;
                crate::span::prepare(&mut self.span, target)
            }
        }
    };
}
use link_options;

/// What a rule on `links`, or on every link, says of itself. It garbles nothing.
fn on(links: Option<Vec<LinkId>>, effect: Effect) -> Interference {
    Interference { effect, links, garbles: false, each_copy: false }
}

/// Puts a rule in force, unless it has no links, and blames their ends.
fn impose(
    world: &mut World,
    interference: Interference,
    rule: impl FnMut(&mut Passage) -> Verdict + 'static,
) -> Option<RuleId> {
    match &interference.links {
        None => world.graph().nodes().for_each(|node| world.blame(node)),
        Some(links) if links.is_empty() => return None,
        Some(_) => {}
    }
    Some(world.interfere(interference, rule))
}

/// Drops all that is sent on `links`.
fn block(world: &mut World, links: Vec<LinkId>) -> Option<RuleId> {
    impose(world, on(Some(links), Effect::Block), |_| Verdict::Drop)
}
