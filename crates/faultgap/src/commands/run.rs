use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use clap::Args;
use faultgap_campaign::{Progress, RunOptions};
use faultgap_results::{Mode, Shard, slug};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{ScenarioArgs, conclude};
use crate::{Catalogue, Failure, failure::Exit};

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

/// Where a result goes.
#[derive(Args)]
pub struct OutArgs {
    /// The result folder. By default, reports/NAME.
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write into a folder that holds something else. Files that faultgap did not write stay.
    #[arg(long)]
    pub force: bool,
}

impl OutArgs {
    pub fn folder(&self, name: &str) -> PathBuf {
        self.folder_with(name, "")
    }

    /// `suffix` sets the default folder apart from that of `run`.
    pub fn folder_with(&self, name: &str, suffix: &str) -> PathBuf {
        let slug = Some(slug(name)).filter(|slug| !slug.is_empty()).unwrap_or_else(|| "campaign".into());
        self.out.clone().unwrap_or_else(|| Path::new("reports").join(slug + suffix))
    }
}

impl Run {
    pub fn execute(self, catalogue: &Catalogue) -> Result<Exit, Failure> {
        let plan = Arc::new(self.scenario.plan(catalogue)?);
        let folder = self.out.folder(&plan.manifest.name);
        let mode = Mode { force: self.out.force, resume: self.resume };
        let options = RunOptions { jobs: self.jobs, shard: self.shard, mode, interrupt: on_interrupt() };
        let bar = progress_bar("trials");
        let show = move |Progress { done, total }| {
            bar.set_length(total);
            bar.set_position(done);
        };
        let summary = plan.run(&folder, &options, show)?.finish(crate::render)?;
        conclude(&summary, &folder)
    }
}

/// A flag that Ctrl-C sets. A second Ctrl-C ends the process at once.
pub fn on_interrupt() -> Arc<AtomicBool> {
    let interrupt = Arc::new(AtomicBool::new(false));
    let flag = interrupt.clone();
    let handled = ctrlc::set_handler(move || {
        if flag.swap(true, Ordering::Relaxed) {
            std::process::exit(Exit::Interrupted as i32);
        }
    });
    handled.unwrap_or_else(|error| tracing::warn!("Ctrl-C will not stop cleanly: {error}"));
    interrupt
}

/// Shows only on a terminal, and leaves nothing behind.
pub fn progress_bar(unit: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} {msg}, {eta} left")
        .expect("a valid template");
    ProgressBar::no_length().with_style(style).with_message(unit).with_finish(ProgressFinish::AndClear)
}
