use std::path::PathBuf;

use clap::Args;
use faultgap_campaign::repeat;
use faultgap_results::Folder;
use faultgap_verify::Size;
use serde_json::json;

use crate::{
    Catalogue, Exit, Failure,
    args::EffortArgs,
    files::FileArgs,
    terminal::{json, print},
};

/// Turn a trial that broke an expectation into a small scenario that fails in the same way.
#[derive(Args)]
#[command(after_help = "Example:\n  faultgap shrink reports/scenario --trial 17 --out small.yaml")]
pub struct Shrink {
    /// The result folder.
    dir: PathBuf,
    /// The trial's id, as in trials.csv.
    #[arg(long, value_name = "ID")]
    trial: u64,
    #[command(flatten)]
    effort: EffortArgs,
    /// Print the result as JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    file: FileArgs,
}

impl Shrink {
    pub fn execute(mut self, catalogue: &Catalogue) -> Result<Exit, Failure> {
        self.file.check()?;
        let (plan, row) = repeat(&Folder::open(&self.dir)?, self.trial, catalogue)?;
        let shrunk = self.effort.spend(catalogue, |effort| faultgap_verify::shrink(&plan, &row, effort))?;
        let file = self.file.save(&shrunk.scenario, &plan.manifest.name, "shrunk")?;
        let (claim, file) = (&shrunk.claim, file.to_string_lossy());
        let size = |Size { nodes, edges, faults, victims, moves, .. }| {
            format!("nodes {nodes}, edges {edges}, faults {faults}, victims {victims}, moves {moves}")
        };
        let (before, after, cut_short) = (shrunk.before, shrunk.after, shrunk.cut_short);
        let more = if cut_short { "The budget ran out; a larger --budget may go further.\n" } else { "" };
        print(match self.json {
            true => json(
                json!({"breaks": claim, "before": before, "after": after, "cut_short": cut_short, "file": file}),
            ),
            false => format!(
                "Breaks: {claim}\nBefore: {}\nAfter:  {}\n{more}Scenario: {file}\n",
                size(before),
                size(after)
            ),
        })?;
        Ok(Exit::Done)
    }
}
