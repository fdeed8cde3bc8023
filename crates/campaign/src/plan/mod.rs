//! A scenario with every cell checked, ready to run.

mod cell;
mod columns;
mod expect;
mod faults;
mod resolved;
mod sweep;
mod wiring;

use std::{collections::HashMap, sync::Arc};

pub use cell::Cell;
use cell::CellMaker;
use columns::Columns;
use faultgap_kernel::{TrialResult, trace::Trace};
use faultgap_results::{Inputs, Manifest, Row};
use faultgap_settings::{Problem, Value, Within, inline, read};
use faultgap_topology::Graph;
use sweep::{Draft, Sweep, is_campaign_key, split_off_campaign};

use crate::{
    Catalogue, Document, RESULTS_VERSION, Scenario, ScenarioError,
    document::{assign, is_within, lookup},
};

pub struct Plan {
    pub manifest: Manifest,
    pub inputs: Inputs,
    pub cells: Vec<Cell>,
    /// The settings that hold for the whole campaign.
    pub campaign: Scenario,
    /// Things that are allowed, but that the user should know.
    pub warnings: Vec<ScenarioError>,
    columns: Columns,
}

impl Plan {
    pub fn new(document: &Document, catalogue: &Catalogue) -> Result<Self, Box<ScenarioError>> {
        let campaign = campaign_settings(document).map_err(|problem| document.explain(problem))?;
        document.files.limit_scripts(campaign.limits.of_scripts());
        let sweep = Sweep::new(document, &campaign)?;
        let mut maker = CellMaker {
            catalogue,
            files: &document.files,
            campaign: &campaign,
            lenient: document.lenient,
            topologies: HashMap::new(),
            warnings: Vec::new(),
        };
        check_replaced_values(document, &sweep, &maker)?;
        let (mut cells, mut drafts) = (Vec::new(), Vec::new());
        for index in 0..sweep.cell_count() {
            let mut draft = sweep.draft(index, |_| true);
            let cell = make_cell(&mut maker, &mut draft, &sweep.base);
            cells.push(cell.map_err(|(origin, problem)| {
                in_cell(document.explain_at(&origin, problem), &sweep, index)
            })?);
            drafts.push(draft);
        }
        check_all_used(document, &sweep, &drafts)?;

        let mut seen = std::collections::HashSet::new();
        let distinct = maker.warnings.into_iter().filter(|warning| seen.insert(warning.to_string()));
        let warnings = distinct.take(20).map(|warning| *document.explain(warning)).collect();
        let columns = Columns::of(&cells);
        let manifest = manifest(document, &campaign, &sweep, &cells, &columns)
            .map_err(|problem| document.explain(problem))?;
        tracing::info!(cells = cells.len(), trials = campaign.trials, "planned `{}`", manifest.name);
        Ok(Self { manifest, inputs: document.inputs(), cells, campaign, warnings, columns })
    }

    /// The cell of the trial with this id, and its replicate.
    pub fn locate(&self, trial: u64) -> (&Cell, u64) {
        (&self.cells[self.manifest.cell_of(trial)], trial % self.manifest.trials)
    }

    /// Runs one trial, and gives its row, all that it measured and its graph.
    pub fn run_trial(&self, trial: u64, trace: Trace) -> (Row, TrialResult, Arc<Graph>) {
        let (cell, replicate) = self.locate(trial);
        let graph = cell.graph(replicate);
        let result = cell.run(graph.clone(), replicate, trace);
        tracing::trace!(trial, outcome = ?result.outcome);
        (self.row(trial, &graph, &result), result, graph)
    }

    pub fn row(&self, trial: u64, graph: &Graph, result: &TrialResult) -> Row {
        self.columns.row(trial, self.locate(trial).0, graph, result)
    }
}

fn campaign_settings(document: &Document) -> Result<Scenario, Problem> {
    let (mut tree, _) = split_off_campaign(&document.tree);
    for setting in document.overrides.iter().filter(|setting| is_campaign_key(&setting.key)) {
        assign(&mut tree, &setting.key, &setting.value)?;
    }
    let mut campaign: Scenario = read(&tree)?;
    campaign.name.get_or_insert_with(|| document.stem());
    if campaign.trials == 0 { Err(Problem::at("trials", "must be at least 1")) } else { Ok(campaign) }
}

/// A value that a sweep replaces is never used, but a slip in it is still a slip.
fn check_replaced_values(
    document: &Document,
    sweep: &Sweep,
    maker: &CellMaker,
) -> Result<(), Box<ScenarioError>> {
    for axis in sweep.axes.iter().filter(|axis| lookup(&sweep.base, &axis.name).is_some()) {
        let draft =
            sweep.draft(0, |edit| !is_within(&edit.key, &axis.name) && !is_within(&axis.name, &edit.key));
        let key = crate::document::resolve(&draft.tree, &axis.name);
        match maker.parse(&draft.tree) {
            Err(problem) if is_within(&problem.key(), &key) && !problem.message.ends_with("is missing") => {
                return Err(document.explain_at(&draft.blame(&problem, &sweep.base), problem));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Makes a cell, leaving out the settings that it has no use for. Another cell must then use them.
fn make_cell(
    maker: &mut CellMaker,
    draft: &mut Draft,
    base: &Value,
) -> Result<Cell, (crate::document::Origin, Problem)> {
    loop {
        let problem = match maker.make(&draft.tree) {
            Ok(cell) => return Ok(cell),
            Err(problem) => problem,
        };
        let (key, origin) = (problem.key(), draft.blame(&problem, base));
        let before = draft.tree.clone();
        if problem.unused
            && draft.dropped.len() < 64
            && assign(&mut draft.tree, &key, &Value::Null).is_ok()
            && draft.tree != before
        {
            draft.dropped.push((origin, problem));
            continue;
        }
        // A misspelt key, once left out, makes its neighbours look wrong.
        let is_cause = |(_, slip): &&(_, Problem)| {
            slip.message.starts_with("unknown") && problem.path.starts_with(&slip.path[..slip.path.len() - 1])
        };
        return Err(draft.dropped.iter().find(is_cause).cloned().unwrap_or((origin, problem)));
    }
}

fn check_all_used(document: &Document, sweep: &Sweep, drafts: &[Draft]) -> Result<(), Box<ScenarioError>> {
    let mut used = Vec::new();
    for (origin, problem) in drafts.iter().flat_map(|draft| &draft.dropped) {
        let key = problem.key();
        if !used.contains(&(origin, key.clone())) {
            if !drafts.iter().any(|draft| draft.uses(origin, &key, &sweep.base)) {
                return Err(document.explain_at(origin, problem.clone()));
            }
            used.push((origin, key));
        }
    }
    Ok(())
}

fn labels(sweep: &Sweep, cell: u64) -> Vec<String> {
    sweep.points(cell).iter().map(|point| inline(&point.value)).collect()
}

/// Names the cell, where only some cells have the error.
fn in_cell(mut error: Box<ScenarioError>, sweep: &Sweep, cell: u64) -> Box<ScenarioError> {
    if cell > 0 {
        let values: Vec<String> = sweep
            .axes
            .iter()
            .zip(labels(sweep, cell))
            .map(|(axis, label)| format!("{} = {label}", axis.name))
            .collect();
        error.message = format!("{} (in the cell with {})", error.message, values.join(", "));
    }
    error
}

fn manifest(
    document: &Document,
    campaign: &Scenario,
    sweep: &Sweep,
    cells: &[Cell],
    columns: &Columns,
) -> Result<Manifest, Problem> {
    let (trials, most) = (campaign.trials.saturating_mul(cells.len() as u64), campaign.limits.trials);
    if trials > most {
        return Err(Problem::at("trials", format!("{trials} trials in all are past the limit of {most}"))
            .hint("run fewer, or raise `limits.trials`"));
    }
    let window = campaign.measure.map(|measure| measure.window);
    if window.is_some() && cells.iter().all(|cell| cell.setup.execution.is_none()) {
        return Err(Problem::unused(
            "measure",
            "a plain process has no output whose availability could be measured",
        ));
    }
    let mut manifest = Manifest {
        results_version: RESULTS_VERSION,
        name: campaign.name.clone().unwrap_or_default(),
        description: campaign.description.clone().unwrap_or_default(),
        seed: cells[0].seed,
        trials: campaign.trials,
        axes: sweep.axes.iter().map(|axis| axis.name.clone()).collect(),
        cells: (0..sweep.cell_count()).map(|cell| labels(sweep, cell)).collect(),
        metrics: columns.trial.names.clone(),
        episode_metrics: columns.episode.names.clone(),
        window_ms: window.map(|window| (window.from.as_millis(), window.to.as_millis())),
        compare: campaign.compare.clone(),
        report: campaign.report.clone(),
        scenario: resolved::describe(campaign, cells),
        overrides: document.overrides.iter().map(|setting| setting.written.clone()).collect(),
        ..Manifest::default()
    };
    let expectation = |(index, written)| {
        expect::resolve(written, sweep, cells, &manifest).within(format!("expect.{index}"))
    };
    manifest.expectations = campaign.expect.iter().enumerate().map(expectation).collect::<Result<_, _>>()?;
    campaign.compare.check(&manifest).within("compare")?;
    campaign.report.check(&manifest).within("report")?;
    Ok(manifest)
}
