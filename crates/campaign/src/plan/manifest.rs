//! What a plan's result will say of itself.

use std::{collections::HashMap, sync::Arc};

use faultgap_results::{Manifest, NetworkMeasures, Operand};
use faultgap_settings::{Duration, Problem, Value, Within, inline};

use super::{Cell, cell, columns::Columns, expect, picker::CellPicker, resolved, sweep::Sweep};
use crate::{Document, RESULTS_VERSION, Scenario, scenario::Trials};

/// How many of a cell's drawn networks are measured. It does not depend on `trials`, so that a result can grow.
const MEASURED_NETWORKS: u64 = 16;
/// A few seconds of searching, for one cell.
const MOST_VISITS: u64 = 1 << 30;

/// Also checks the settings that speak of the whole result. `labels` has each cell's value on each axis.
pub fn make(
    document: &Document,
    campaign: &Scenario,
    sweep: &Sweep,
    labels: &[Vec<Value>],
    cells: &[Cell],
    columns: &Columns,
    notes: Vec<String>,
) -> Result<Manifest, Problem> {
    let (trials, most) = (campaign.trials.most().saturating_mul(cells.len() as u64), campaign.limits.trials);
    if trials > most {
        return Err(Problem::at("trials", format!("{trials} trials in all are past the limit of {most}"))
            .hint("run fewer, or raise `limits.trials`"));
    }
    if campaign.measure.is_some() && !cells.iter().any(Cell::has_outputs) {
        return Err(Problem::unused(
            "measure",
            "the protocol has no output whose availability could be measured",
        ));
    }
    let mut manifest = Manifest {
        results_version: RESULTS_VERSION,
        name: campaign.name.clone().unwrap_or_default(),
        description: campaign.description.clone().unwrap_or_default(),
        seed: cells[0].seed,
        trials: campaign.trials.most(),
        axes: sweep.axes.iter().map(|axis| axis.name.clone()).collect(),
        cells: labels.iter().map(|cell| cell.iter().map(inline).collect()).collect(),
        metrics: columns.trial.metrics.clone(),
        episode_metrics: columns.episode.metrics.clone(),
        protocol_metrics: columns.of_protocols.clone(),
        wrapper_metrics: columns.of_wrappers.clone(),
        invariants: columns.invariants.clone(),
        ongoing: ongoing(cells),
        notes,
        window_ms: shared_window(cells),
        compare: campaign.compare.clone(),
        report: campaign.report.clone(),
        scenario: resolved::describe(campaign, cells),
        overrides: document.overrides.iter().map(|setting| setting.written.clone()).collect(),
        ..Manifest::default()
    };
    let spelling = cell::spelling(cells);
    let mut picker = CellPicker::new(cells, &manifest.axes, labels, &spelling);
    let expectation = |(index, written)| {
        expect::resolve(written, &mut picker, cells, &manifest).within(format!("expect.{index}"))
    };
    manifest.expectations = campaign.expect.iter().enumerate().map(expectation).collect::<Result<_, _>>()?;
    if let Trials::Until(until) = &campaign.trials {
        manifest.precision = Some(expect::precision(until, cells, &manifest).within("trials")?);
    }
    campaign.compare.check(&manifest).within("compare")?;
    campaign.report.check(&manifest).within("report")?;
    manifest.networks = networks(&manifest, cells).within("report.charts")?;
    Ok(manifest)
}

/// Nothing, unless a formula of the report needs them.
fn networks(manifest: &Manifest, cells: &[Cell]) -> Result<Vec<NetworkMeasures>, Problem> {
    let [diameter, degree] =
        [Operand::Diameter, Operand::MaxDegree].map(|operand| manifest.report.reads(operand, &manifest.axes));
    let measure = |cell: &Cell| {
        let count = if cell.source.is_fixed() { 1 } else { MEASURED_NETWORKS };
        let (mut hops, mut degrees) = (0, 0);
        for graph in (0..count).map(|replicate| cell.graph(replicate)) {
            let too_large = || {
                Problem::new(format!("the diameter of {} nodes takes too long to find", graph.node_count()))
            };
            hops += u64::from(if diameter {
                graph.diameter(MOST_VISITS / count).ok_or_else(too_large)?
            } else {
                0
            });
            degrees += u64::from(graph.max_degree());
        }
        let mean = |sum: u64| sum as f64 / count as f64;
        Ok(NetworkMeasures { diameter: diameter.then(|| mean(hops)), max_degree: mean(degrees) })
    };
    let mut by_source = HashMap::new();
    let of_cell =
        |cell: &Cell| by_source.entry(Arc::as_ptr(&cell.source)).or_insert_with(|| measure(cell)).clone();
    cells.iter().filter(|_| diameter || degree).map(of_cell).collect()
}

fn ongoing(cells: &[Cell]) -> Vec<Option<String>> {
    let causes: Vec<_> =
        cells.iter().map(|cell| cell.trial.ongoing.as_ref().map(ToString::to_string)).collect();
    if causes.iter().any(Option::is_some) { causes } else { Vec::new() }
}

/// The span, in ms, that every cell which measures availability covers.
fn shared_window(cells: &[Cell]) -> Option<(f64, f64)> {
    let windows = cells.iter().filter_map(|cell| cell.setup.window.filter(|_| cell.has_outputs()));
    let (from, to) = windows.reduce(|a, b| (a.0.max(b.0), a.1.min(b.1)))?;
    Some((Duration(from).as_millis(), Duration(to).as_millis()))
}
