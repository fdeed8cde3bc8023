use std::{num::NonZeroUsize, sync::Arc};

use clap::Args;
use faultgap_campaign::RunOptions;
use faultgap_results::{Mode, Shard};

use crate::{
    Catalogue, Exit, Failure,
    args::{OutArgs, ScenarioArgs},
    progress::{on_interrupt, show_trials},
    terminal::conclude,
};

/// Run a campaign, and write its results and report.
#[derive(Args)]
#[command(after_help = "Examples:
  faultgap run scenario.yaml
  faultgap run scenario.yaml --trials 1e4 --set network.loss=30% --out reports/lossy")]
pub struct Run {
    #[command(flatten)]
    scenario: ScenarioArgs,
    #[command(flatten)]
    out: OutArgs,
    /// Worker threads. By default, one for each core.
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Run only part I of N, counted from 0. `faultgap merge` joins the parts.
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Keep the trials that an interrupted run has finished.
    #[arg(long)]
    resume: bool,
}

impl Run {
    pub fn execute(self, catalogue: &Catalogue) -> Result<Exit, Failure> {
        let plan = Arc::new(self.scenario.plan(catalogue)?);
        let folder = self.out.folder(&plan.manifest.name, "");
        let mode = Mode { force: self.out.force, resume: self.resume };
        let options = RunOptions { jobs: self.jobs, shard: self.shard, mode, interrupt: on_interrupt() };
        let summary = plan.run(&folder, &options, show_trials("trials"))?.finish(crate::render)?;
        conclude(&summary, &folder)
    }
}
