//! A scenario with every cell checked, ready to run.

mod absent;
mod cell;
mod columns;
mod ending;
mod expect;
mod faults;
mod fit;
mod formulas;
mod inert;
mod maker;
mod manifest;
mod notes;
mod picker;
mod resolved;
mod settings;
mod shared;
mod sweep;
mod usage;
mod wiring;

use std::sync::Arc;

pub use cell::Cell;
use columns::Columns;
pub(crate) use columns::list_victims;
pub use expect::value_of;
use faultgap_kernel::{TrialResult, trace::Trace, whereabouts};
use faultgap_results::{Inputs, Manifest, Row};
use faultgap_settings::{Problem, read};
use faultgap_topology::Graph;
use maker::CellMaker;
use settings::CellSettings;
use sweep::{Sweep, is_campaign_key, split_off_campaign};

use crate::{
    Catalogue, Document, Failure, Limits, Scenario,
    document::assign,
    scenario::{Measure, Trials},
};

/// A campaign, ready to run, check or search.
pub struct Plan {
    /// What its result will say of itself.
    pub manifest: Manifest,
    /// The scenario and the files that it names, as they were read.
    pub inputs: Inputs,
    /// In the order of their trials' ids.
    pub cells: Vec<Cell>,
    /// Things that are allowed, but that the user should know.
    pub warnings: Vec<String>,
    pub limits: Limits,
    pub measure: Option<Measure>,
    document: Document,
    columns: Columns,
}

impl Plan {
    /// Checks every cell of `document`.
    pub fn new(document: &Document, catalogue: &Catalogue) -> Result<Self, Failure> {
        Self::make(document.clone(), catalogue, false)
    }

    /// Lets protocols be outside their assumptions, for a command whose job is to see them fail.
    pub fn lenient(document: &Document, catalogue: &Catalogue) -> Result<Self, Failure> {
        Self::make(document.clone(), catalogue, true)
    }

    /// Plans again from the `inputs` and the `overrides` of an earlier plan.
    pub fn from_inputs(inputs: Inputs, overrides: &[String], catalogue: &Catalogue) -> Result<Self, Failure> {
        Self::make(Document::from_inputs(inputs, overrides)?, catalogue, false)
    }

    fn make(document: Document, catalogue: &Catalogue, lenient: bool) -> Result<Self, Failure> {
        let explain = |(origin, problem)| document.explain_at(&origin, catalogue.name_other_kinds(problem));
        let campaign = campaign_settings(&document).map_err(|problem| document.explain(problem))?;
        document.files.limit_scripts(campaign.limits.of_scripts());
        let sweep = Sweep::new(&document, &campaign).map_err(|problem| document.explain(problem))?;
        let mut maker = CellMaker {
            catalogue,
            files: &document.files,
            campaign: &campaign,
            lenient,
            shared: Default::default(),
            warnings: Vec::new(),
        };
        settings::check_replaced_values(&sweep, &maker).map_err(explain)?;
        let (mut cells, mut all_settings) = (Vec::new(), Vec::new());
        for index in 0..sweep.cell_count() {
            let mut settings = CellSettings::new(&sweep, index, |_| true);
            cells.push(settings.make(&mut maker).map_err(|(origin, problem)| {
                let mut problem = catalogue.name_other_kinds(problem);
                // An error in the first cell may well be in all of them.
                if index > 0 {
                    problem.message += &format!(" (in the cell with {})", settings.describe());
                }
                document.explain_at(&origin, problem)
            })?);
            all_settings.push(settings);
        }
        // A result must not depend on where its scenario lies, so its notes name no file.
        let with_and_without_place =
            |note: Problem| (document.explain(note.clone()).to_string(), Failure::from(note).to_string());
        let (warnings, notes) = notes::select(maker.warnings).into_iter().map(with_and_without_place).unzip();
        drop(maker.shared);
        let spelling = cell::spelling(&cells);
        sweep.check_no_repeats(&spelling).map_err(|problem| document.explain(problem))?;
        let labels: Vec<_> = all_settings.iter().map(|settings| settings.labels(&spelling)).collect();
        if document.is_derived {
            let is_unheeded = |problem: &Problem| cells[0].inert.unheeded.contains(problem);
            all_settings[0].unused.retain(|(_, problem)| !is_unheeded(problem));
        }
        usage::check_distinct(&all_settings, &labels)
            .and_then(|()| usage::check_all_used(&all_settings, &cells))
            .and_then(|()| usage::check_axes(&sweep, &all_settings, &cells))
            .map_err(explain)?;
        let columns = Columns::of(&cells, formulas::extra_columns(&campaign.expect))
            .map_err(|problem| document.explain(problem))?;
        let manifest = manifest::make(&document, &campaign, &sweep, &labels, &cells, &columns, notes)
            // A check says for itself what it cannot show.
            .and_then(|manifest| {
                if lenient {
                    Ok(manifest)
                } else {
                    expect::check_provable(&manifest, &cells).map(|()| manifest)
                }
            })
            .map_err(|problem| document.explain(problem))?;
        tracing::info!(cells = cells.len(), trials = manifest.trials, "planned `{}`", manifest.name);
        let Scenario { limits, measure, .. } = campaign;
        Ok(Self { manifest, inputs: document.inputs(), cells, warnings, limits, measure, document, columns })
    }

    /// Says where in the scenario the key of `problem` was written.
    pub fn explain(&self, problem: Problem) -> Failure {
        self.document.explain(problem)
    }

    /// The cell of the trial with this id, and its replicate.
    pub fn locate(&self, trial: u64) -> (&Cell, u64) {
        (&self.cells[self.manifest.cell_of(trial)], trial % self.manifest.trials)
    }

    /// Runs one trial, and gives its row, all that it measured and its graph.
    pub fn run_trial(&self, trial: u64, trace: Trace) -> (Row, TrialResult, Arc<Graph>) {
        let (cell, replicate) = self.locate(trial);
        let graph = cell.graph(replicate);
        let result = whereabouts::in_trial(trial, || cell.run(graph.clone(), replicate, trace));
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
    match campaign.trials {
        Trials::Count(0) => Err(Problem::at("trials", "must be at least 1")),
        Trials::Until(until) if until.most < 2 => Err(Problem::at("trials.most", "must be at least 2")),
        _ => Ok(campaign),
    }
}
