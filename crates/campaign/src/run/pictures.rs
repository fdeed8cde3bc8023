//! The trials whose networks the report draws: the first replicate of each contender.

use faultgap_kernel::{TrialResult, trace::Trace};
use faultgap_results::NetworkPicture;
use faultgap_topology::{Graph, layout};

use crate::Plan;

const MOST_PICTURES: usize = 4;
const MOST_NODES: u32 = 2000;

pub fn pictured_trials(plan: &Plan) -> Vec<u64> {
    let manifest = &plan.manifest;
    let contender = manifest.contender_axis();
    let differs_only_there = |values: &[String]| {
        (0..values.len()).all(|axis| Some(axis) == contender || values[axis] == manifest.cells[0][axis])
    };
    let cells = (0..).zip(&plan.cells).zip(&manifest.cells).filter(|((_, cell), values)| {
        let has_spread = cell.protocol.describe().has_legitimacy() && !cell.trial.faults.is_empty();
        has_spread && cell.source.node_count() <= MOST_NODES && differs_only_there(values)
    });
    cells.map(|((index, _), _): ((u64, _), _)| index * manifest.trials).take(MOST_PICTURES).collect()
}

pub fn picture(plan: &Plan, trial: u64, graph: &Graph, result: &TrialResult) -> NetworkPicture {
    let mut changed = vec![0.0; graph.node_count() as usize];
    result.record.changed.iter().for_each(|&node| changed[node as usize] = 1.0);
    let contender =
        plan.manifest.contender_axis().map(|axis| &plan.manifest.cells[plan.manifest.cell_of(trial)][axis]);
    let title = contender.map_or_else(|| format!("trial {trial}"), |name| format!("{name}, trial {trial}"));
    NetworkPicture { changed, victims: result.victims(), ..network_picture(title, graph) }
}

/// A graph laid out for drawing, with nothing marked.
pub fn network_picture(title: String, graph: &Graph) -> NetworkPicture {
    NetworkPicture {
        title,
        positions: layout(graph).into_iter().map(|(x, y)| (x.into(), (-y).into())).collect(),
        edges: graph.edges().collect(),
        labels: graph.nodes().map(|node| graph.name(node).0).collect(),
        ..NetworkPicture::default()
    }
}

/// For a trial that another shard, or an earlier run, has simulated.
pub fn picture_again(plan: &Plan, trial: u64) -> NetworkPicture {
    let (_, result, graph) = plan.run_trial(trial, Trace::default());
    picture(plan, trial, &graph, &result)
}
