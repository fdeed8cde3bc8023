//! A live run beside the simulation of the same scenario.

use faultgap_results::{CellSummary, Chart, ChartKind, Manifest, ReportSettings, Summary, slug};

use crate::{
    chart::{self, Figure},
    document::{Entry, Table, heading, tables},
    view::{View, usual_stat},
    words::{Unit, capitalized},
};

const AXIS: &str = "runtime";
const LATENESS: &str = "mean_lateness_ms";
const SIDES: [&str; 2] = ["simulated", "live"];

fn pairs(summary: &Summary) -> impl Iterator<Item = [&CellSummary; 2]> + Clone {
    summary.simulation.iter().zip(&summary.cells).map(<[_; 2]>::from)
}

/// Says how punctual a live run was, since lateness stretches its times.
pub fn lateness(view: &View) -> Option<String> {
    let of_cell = |cell: &CellSummary| cell.metrics.get(LATENESS)?.highest;
    let (worst, _) = view.summary.cells.iter().filter_map(of_cell).max_by(|a, b| a.0.total_cmp(&b.0))?;
    let worst = Unit::of(LATENESS).show(worst);
    Some(format!("In the least punctual trial, messages and timers were on average {worst} late."))
}

/// A row for each leading metric of each cell. Empty unless the run was live.
pub fn table(view: &View) -> Table {
    let row = |metric: &str, pair: [&CellSummary; 2]| {
        let (stat, unit) = (usual_stat(metric), Unit::of(metric));
        let stats = pair.map(|cell| cell.metrics.get(metric));
        let change = match stats.map(|stats| Some(stats?.get(stat)?.value)) {
            [Some(simulated), Some(live)] if simulated == live => "none".to_owned(),
            [Some(simulated), Some(live)] if simulated > 0.0 => {
                format!("{:+.1}%", 100.0 * (live / simulated - 1.0))
            }
            _ => "–".to_owned(),
        };
        let names =
            [Entry::new(heading(&view.name(metric), stat))].into_iter().chain(tables::swept_entries(pair[1]));
        names
            .chain(stats.map(|stats| tables::statistic(stats, stat, unit)))
            .chain([Entry::new(change)])
            .collect()
    };
    let rows = view.metrics.iter().flat_map(|metric| pairs(view.summary).map(move |pair| row(metric, pair)));
    Table::new(
        ["Metric".to_owned()].into_iter().chain(tables::axis_titles(view)),
        ["Simulated", "Live", "Difference"].map(String::from),
        rows,
        view.metrics.len() * view.summary.simulation.len(),
    )
}

/// The usual charts of the leading metrics, with the two runs as the contenders of one campaign.
pub fn figures(view: &View, manifest: &Manifest) -> Vec<Figure> {
    if view.summary.simulation.is_empty() {
        return Vec::new();
    }
    let mut both = view.summary.clone();
    both.contender_axis = Some(both.axes.len());
    both.axes.push(AXIS.into());
    let sides = pairs(view.summary).flat_map(|pair| pair.into_iter().zip(SIDES));
    let labelled = |(place, (cell, side)): (usize, (&CellSummary, &str))| {
        let values = [&cell.values[..], &[(AXIS.into(), side.into())]].concat();
        CellSummary { cell: place, values, ..cell.clone() }
    };
    both.cells = sides.enumerate().map(labelled).collect();

    let mut figures = Vec::new();
    for metric in view.metrics.iter().take(2) {
        let title = format!("{}, live and simulated", capitalized(&view.name(metric)));
        let (y, series) = (Some((*metric).into()), Some(AXIS.into()));
        let chart = Chart { kind: ChartKind::Line, y, series, title: Some(title), ..Chart::default() };
        let manifest = Manifest { report: ReportSettings { charts: Some(vec![chart]) }, ..manifest.clone() };
        let file = format!("charts/live-and-simulated-{}.svg", slug(metric));
        let drawn = chart::figures(&View::new(&both), &manifest, &[]).pop();
        figures.extend(drawn.map(|figure| Figure { file, ..figure }));
    }
    figures
}
