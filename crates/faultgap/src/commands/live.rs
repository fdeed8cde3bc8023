use std::{num::NonZeroUsize, sync::Arc, time::Duration};

use clap::Args;
use faultgap_campaign::{LivePlan, LiveRun, Plan, RunOptions};
use faultgap_results::Mode;
use indicatif::HumanDuration;

use crate::{
    Catalogue, Exit, Failure,
    args::{OutArgs, ScenarioArgs},
    progress::{on_interrupt, show_trials},
    terminal::{conclude, remark},
};

/// Run a campaign in real time over UDP on loopback, and set it beside its simulation.
#[derive(Args)]
#[command(after_help = "Example:\n  faultgap live scenario.yaml --trials 10 --set horizon=1min")]
#[command(mut_arg("out", |out| out.help("The result folder. By default, reports/NAME-live")))]
pub struct Live {
    #[command(flatten)]
    scenario: ScenarioArgs,
    #[command(flatten)]
    out: OutArgs,
    /// Trials at once. By default, as many as will not delay each other.
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Live {
    pub fn execute(self, catalogue: &Catalogue) -> Result<Exit, Failure> {
        let interrupt = on_interrupt();
        let plan = Arc::new(self.scenario.plan(catalogue)?);
        let live = LivePlan::new(plan.clone(), self.jobs)?;
        announce(&plan, &live);

        let folder = self.out.folder(&plan.manifest.name, "-live");
        let mode = Mode { force: self.out.force, ..Mode::default() };
        let options = RunOptions { mode, interrupt, ..RunOptions::default() };
        let LiveRun { writer, late_trials } =
            live.run(&folder, &options, crate::render, show_trials("live trials"))?;
        let summary = writer.finish(crate::render)?;
        if late_trials > 0 {
            remark(format!(
                "note: the machine fell behind in {late_trials} of {} trials, which stretches their times; see \
                 `mean_lateness_ms`, and lower --jobs or raise `network.latency`",
                plan.manifest.trial_count()
            ));
        }
        conclude(&summary, &folder)
    }
}

fn announce(plan: &Plan, live: &LivePlan) {
    let in_words = |nanos| HumanDuration(Duration::from_nanos(nanos).max(Duration::from_secs(1)));
    let horizon = plan.cells.iter().map(|cell| cell.trial.horizon).max().unwrap_or_default();
    remark(format!(
        "Live trials take real time: expect about {} for {}, run up to {} at a time.\n\
         One that does not settle lasts until its horizon, {}. For less, use --trials or --set horizon=...",
        in_words(live.expected.0),
        plan.manifest.trial_count(),
        live.jobs,
        faultgap_settings::Duration(horizon),
    ));
}
