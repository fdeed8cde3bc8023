use std::{num::NonZeroUsize, sync::Arc, time::Duration};

use clap::Args;
use faultgap_campaign::{LivePlan, LiveRun, Plan, Progress, RunError, RunOptions};
use faultgap_results::Mode;
use indicatif::HumanDuration;

use super::{
    ScenarioArgs, conclude, remark,
    run::{OutArgs, on_interrupt, progress_bar},
};
use crate::{Catalogue, Failure, failure::Exit};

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
        let live = LivePlan::new(plan.clone(), self.jobs)
            .or_else(|problem| Err::<_, Failure>(self.scenario.document()?.explain(problem).into()))?;
        announce(&plan, &live);

        let folder = self.out.folder_with(&plan.manifest.name, "-live");
        let mode = Mode { force: self.out.force, ..Mode::default() };
        let bar = progress_bar("live trials");
        let show = move |Progress { done, total }| {
            bar.set_length(total);
            bar.set_position(done);
        };
        let options = RunOptions { mode, interrupt, ..RunOptions::default() };
        let LiveRun { writer, late_trials } =
            live.run(&folder, &options, crate::render, show).map_err(|error| match error {
                RunError::Interrupted(_) => Failure::from(error).hint("a live run keeps nothing"),
                error => error.into(),
            })?;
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
