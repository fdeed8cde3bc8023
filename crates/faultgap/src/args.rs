//! The options that several commands take.

use std::{
    io,
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

use clap::Args;
use faultgap_campaign::Plan;
use faultgap_metrics::Conclusion;
use faultgap_results::{Error, slug};
use faultgap_settings::Probability;
use faultgap_verify::Effort;
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::{
    Catalogue, Document, Failure,
    files::{read, save, usual_path},
    progress::watched,
    terminal::{json, remark},
};

/// A scenario file with its overrides.
#[derive(Args)]
pub struct ScenarioArgs {
    /// The scenario's YAML file, or a result folder with the options that it was run with, or - for standard input.
    scenario: PathBuf,
    /// Replace one dotted key. On a swept key, this replaces the axis by the value.
    #[arg(long, value_name = "KEY=YAML")]
    set: Vec<String>,
    /// Replace the master seed.
    #[arg(long, value_name = "N")]
    seed: Option<String>,
    /// Replace the number of trials in each cell.
    #[arg(long, value_name = "N")]
    trials: Option<String>,
    /// Where the scenario names the file NAME, read FILE.
    #[arg(long, value_name = "NAME=FILE", value_parser = attachment)]
    attach: Vec<(String, PathBuf)>,
}

impl ScenarioArgs {
    pub fn document(&self) -> Result<Document, Failure> {
        let shorthands = [("seed", &self.seed), ("trials", &self.trials)];
        let shorthands =
            shorthands.into_iter().filter_map(|(key, value)| Some(format!("{key}={}", value.as_ref()?)));
        let mut settings = self.set.iter().cloned().chain(shorthands);
        let document = self.open()?;
        for (name, file) in &self.attach {
            document.attach(name, read(file)?);
        }
        settings.try_fold(document, |document, setting| document.set(&setting))
    }

    fn open(&self) -> Result<Document, Failure> {
        if let Some(dir) = self.result_folder() {
            let (manifest, inputs) = faultgap_results::campaign_in(dir)?;
            Document::from_inputs(inputs, &manifest.overrides)
        } else if self.scenario == Path::new("-") {
            let text =
                io::read_to_string(io::stdin()).map_err(|cause| Error::reading(&self.scenario, cause))?;
            Document::from_text("scenario", &text, "")
        } else {
            Document::open(&self.scenario)
        }
    }

    pub fn has_overrides(&self) -> bool {
        !self.set.is_empty() || self.seed.is_some() || self.trials.is_some()
    }

    /// The result that the scenario is taken from, if it is.
    pub fn result_folder(&self) -> Option<&Path> {
        self.scenario.is_dir().then_some(&self.scenario)
    }

    pub fn plan(&self, catalogue: &Catalogue) -> Result<Plan, Failure> {
        Plan::new(&self.document()?, catalogue).inspect(show_warnings)
    }

    /// For `check` and `search`, which choose their own trials, and whose job may be to see a protocol fail.
    pub fn lenient_plan(&self, catalogue: &Catalogue) -> Result<Plan, Failure> {
        self.refuse_trials()?;
        Plan::lenient(&self.document()?, catalogue).inspect(show_warnings)
    }

    /// For `estimate`, which chooses its own trials.
    pub fn plan_for_any_trials(&self, catalogue: &Catalogue) -> Result<Plan, Failure> {
        self.refuse_trials().and_then(|()| self.plan(catalogue))
    }

    fn refuse_trials(&self) -> Result<(), Failure> {
        let refusal = || Failure::bad_input("--trials has no effect on this command").hint("remove it");
        self.trials.as_ref().map_or(Ok(()), |_| Err(refusal()))
    }
}

fn attachment(text: &str) -> Result<(String, PathBuf), &'static str> {
    text.split_once('=').map(|(name, file)| (name.into(), file.into())).ok_or("expected NAME=FILE")
}

pub fn show_warnings(plan: &Plan) {
    plan.warnings.iter().for_each(|warning| remark(format!("note: {warning}")));
}

/// Where a result goes.
#[derive(Args)]
pub struct OutArgs {
    /// The result folder. By default, reports/NAME.
    #[arg(short, long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Write into a folder that holds something else, or discard an unfinished run of another campaign. Files that faultgap did not write stay.
    #[arg(long)]
    pub force: bool,
}

impl OutArgs {
    /// `suffix` sets the default folder apart from that of `run`.
    pub fn folder(&self, name: &str, suffix: &str) -> PathBuf {
        let slug = Some(slug(name)).filter(|slug| !slug.is_empty()).unwrap_or_else(|| "campaign".into());
        self.out.clone().unwrap_or_else(|| Path::new("reports").join(slug + suffix))
    }
}

/// How hard `search` and `shrink` work.
#[derive(Args)]
pub struct EffortArgs {
    /// How much work to do, in moves and events, such as 1e9. The default takes about ten seconds.
    #[arg(long, value_name = "N", value_parser = count_up_to(u64::MAX))]
    budget: Option<u64>,
    /// Worker threads. By default, one for each core. The result is the same with any number.
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl EffortArgs {
    /// Does `work` with this effort, and shows its progress.
    pub fn spend<T>(
        &self,
        catalogue: &Catalogue,
        work: impl FnOnce(Effort) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        watched("units of work", |watch| {
            work(Effort { catalogue, budget: self.budget, jobs: self.jobs, watch })
        })
    }
}

/// How hard `estimate` and `threshold` work, and how they answer.
#[derive(Args)]
pub struct AnswerArgs {
    /// The most trials for each cell, such as 1e8. The default takes a few minutes at worst.
    #[arg(long, value_name = "N", value_parser = count_up_to(4_000_000_000))]
    most: Option<u64>,
    /// Worker threads. By default, one for each core. The answer is the same with any number.
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Print the answer as JSON.
    #[arg(long)]
    json: bool,
    /// The chart to write. By default, one in reports/.
    #[arg(long, value_name = "FILE.svg", value_parser = ending_in(".svg"))]
    chart: Option<PathBuf>,
}

impl AnswerArgs {
    /// Does `work` with this effort, and shows its progress.
    pub fn spend<T>(
        &self,
        work: impl FnOnce(faultgap_estimate::Effort) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        watched("trials", |mut watch| {
            work(faultgap_estimate::Effort { most: self.most, jobs: self.jobs, watch: &mut watch })
        })
    }

    pub fn save_chart(&self, name: &str, what: &str, svg: String) -> Result<PathBuf, Failure> {
        let path = self.chart.clone().unwrap_or_else(|| usual_path(name, &format!("{what}.svg")));
        save(&path, svg, true).map(|()| path)
    }

    /// The `words`, or JSON that has the keys of `about`, with those of the only cell or else a list of `cells`.
    pub fn show(
        &self,
        cells: &[impl Serialize],
        status: Conclusion,
        about: Json,
        words: &str,
        chart: &Path,
    ) -> String {
        if !self.json {
            return format!("{words}Chart: {}\n", chart.display());
        }
        let mut whole = if let [only] = cells { json!(only) } else { json!({"cells": cells}) };
        let rest = json!({"status": status, "passed": status.holds(), "text": words, "chart": chart.display().to_string()});
        let pairs = [about, rest].into_iter().filter_map(|more| more.as_object().cloned()).flatten();
        whole.as_object_mut().expect("an answer is a map").extend(pairs);
        json(whole)
    }
}

/// Parses how far an interval may reach.
pub fn margin(text: &str) -> Result<f64, &'static str> {
    let share =
        text.parse().ok().map(|Probability(share)| share).filter(|share| 0.0 < *share && *share < 1.0);
    share.ok_or("expected a share between 0% and 100%, such as 10%")
}

/// Parses a count as a scenario would write it.
pub fn count_up_to(most: u64) -> impl Fn(&str) -> Result<u64, String> + Clone {
    move |text| {
        let count = faultgap_settings::read(&text.into()).ok().filter(|count| (1..=most).contains(count));
        count.ok_or(format!("expected a whole number from 1 to {most}"))
    }
}

/// Parses the name of a file to write. The check keeps a slip, such as swapped arguments, from overwriting data.
pub fn ending_in(extension: &'static str) -> impl Fn(&str) -> Result<PathBuf, String> + Clone {
    move |name| {
        let fits = name.to_lowercase().ends_with(extension);
        if fits { Ok(name.into()) } else { Err(format!("the name must end in {extension}")) }
    }
}
