//! One file for each command, and what several of them share.

pub mod check;
pub mod compare;
pub mod completions;
pub mod list;
pub mod live;
pub mod merge;
pub mod new;
pub mod replay;
pub mod report;
pub mod run;
pub mod schema;
pub mod search;
pub mod shrink;
pub mod submit;
pub mod topology;
pub mod validate;
mod verify;

use std::{
    fmt::Display,
    io::{self, Write},
    path::{Path, PathBuf},
};

use clap::Args;
use faultgap_campaign::Plan;
use faultgap_results::{Outcome, Summary};

use crate::{Catalogue, Document, Failure, failure::Exit};

/// A scenario file with its overrides.
#[derive(Args)]
pub struct ScenarioArgs {
    /// The scenario's YAML file.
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
}

impl ScenarioArgs {
    fn document(&self) -> Result<Document, Failure> {
        let shorthands = [("seed", &self.seed), ("trials", &self.trials)];
        let shorthands =
            shorthands.into_iter().filter_map(|(key, value)| Some(format!("{key}={}", value.as_ref()?)));
        let mut settings = self.set.iter().cloned().chain(shorthands);
        Ok(settings.try_fold(Document::open(&self.scenario)?, |document, setting| document.set(&setting))?)
    }

    fn plan(&self, catalogue: &Catalogue) -> Result<Plan, Failure> {
        let plan = Plan::new(&self.document()?, catalogue)?;
        plan.warnings.iter().for_each(|warning| remark(format!("note: {warning}")));
        Ok(plan)
    }
}

/// Parses the name of a file to write. The check keeps a slip, such as swapped arguments, from overwriting data.
fn ending_in(extension: &'static str) -> impl Fn(&str) -> Result<PathBuf, String> + Clone {
    move |name| {
        let fits = name.to_lowercase().ends_with(extension);
        if fits { Ok(name.into()) } else { Err(format!("the name must end in {extension}")) }
    }
}

/// Prints a result. Unlike `println!`, it does not panic on a closed pipe.
fn print(text: impl Display) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    write!(stdout, "{text}")?;
    Ok(stdout.flush()?)
}

/// Prints something that is not a result, if anyone is listening.
fn remark(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// Prints a summary, and gives the status that it earns.
fn conclude(summary: &Summary, folder: &Path) -> Result<Exit, Failure> {
    print(faultgap_report::terminal(summary))?;
    print(format!("\nReport: {}\n", folder.join("report.html").display()))?;
    match summary.cells.iter().filter_map(|cell| cell.outcomes.get(&Outcome::Limit)).sum::<u64>() {
        0 => Ok(if summary.passed() { Exit::Done } else { Exit::Failed }),
        trials => Err(Failure::new(
            Exit::CouldNotFinish,
            format!("{trials} trials were cut short by a limit on work"),
        )
        .hint("their rows have the outcome `limit`; shorten `horizon`, or raise `limits`")),
    }
}
