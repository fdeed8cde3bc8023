use faultgap_kernel::{
    fault::{FaultModel, Target, Victims, World},
    link::LinkChoice,
};
use faultgap_settings::Problem;
use faultgap_topology::NodeName;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    link::LinkSelection,
    span::{self, Span},
};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LinkDown {
    /// The two ends, each a node or a group. By default, a random edge.
    between: Option<[NodeName; 2]>,
    /// Or the nodes whose edges go.
    nodes: Option<Victims>,
    /// How long until they are back. By default, they never are.
    #[serde(rename = "for")]
    span: Option<Span>,
}

impl LinkDown {
    fn selection(&self) -> LinkSelection<'_> {
        let ends = LinkChoice { between: &self.between, from: &None, to: &None };
        LinkSelection { ends, nodes: &self.nodes, direction: None }
    }
}

impl FaultModel for LinkDown {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        target.need_links()?;
        self.selection().check(target)?;
        span::prepare(&mut self.span, target)
    }

    fn strike(&self, world: &mut World) {
        let (graph, links) = (world.graph(), self.selection().links_or_random(world));
        let span = span::draw(&self.span, world);
        for link in links.into_iter().filter(|&link| link < graph.reverse(link)) {
            world.unlink(link);
            span::end_after(world, span, move |world| world.relink(link));
        }
    }
}
