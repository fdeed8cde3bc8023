use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
    sync::Arc,
};

use clap::Args;
use faultgap_campaign::{Progress, RunOptions};
use faultgap_results::{Folder, Manifest, Mode, Shard, campaign_in};

use crate::{
    Catalogue, Exit, Failure,
    args::{OutArgs, ScenarioArgs},
    progress::{on_interrupt, show_trials},
    terminal::{conclude, remark},
};

/// Run a campaign, and write its results and report. After an interruption, the same command goes on.
#[derive(Args)]
#[command(after_help = "Examples:
  faultgap run scenario.yaml
  faultgap run scenario.yaml --trials 1e4 --set network.loss=30% --out reports/lossy
  faultgap run reports/lossy --out again       the same campaign, from the folder alone
  faultgap run reports/lossy --trials 2e4      only the trials that it lacks")]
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
    /// Keep the trials of a finished result too, and never replace another campaign's.
    #[arg(long)]
    resume: bool,
}

impl Run {
    pub fn execute(self, catalogue: &Catalogue) -> Result<Exit, Failure> {
        let plan = Arc::new(self.scenario.plan(catalogue)?);
        let stored =
            self.scenario.result_folder().map(|dir| campaign_in(dir).map(|(manifest, _)| (dir, manifest)));
        let stored = stored.transpose()?;
        let shard = self.shard.or(stored.as_ref().and_then(|(_, manifest)| manifest.shard));
        let mut mode = Mode { force: self.out.force, resume: self.resume };
        let folder = match &stored {
            Some((dir, manifest))
                if self.out.out.is_none() && self.adds_to(dir, manifest, &plan.manifest) =>
            {
                mode.resume = true;
                dir.to_path_buf()
            }
            Some((dir, _)) => self.out.folder(&own_name(dir), "-rerun"),
            None => self.out.folder(&plan.manifest.name, ""),
        };
        let original =
            stored.filter(|_| !mode.resume && !self.scenario.has_overrides() && self.shard.is_none());
        let original =
            original.and_then(|(dir, _)| Folder::open(dir).ok()).map(|found| (found.verify(), found));

        let options = RunOptions { jobs: self.jobs, shard, mode, interrupt: on_interrupt() };
        let (show, mut is_first) = (show_trials("trials"), true);
        let report = |progress: Progress| {
            if std::mem::take(&mut is_first) && progress.done > 0 {
                remark(format!(
                    "Keeping {} of {} trials from an earlier run.",
                    progress.done, progress.total
                ));
            }
            show(progress);
        };
        let summary = plan.run(&folder, &options, report)?.finish(crate::render)?;
        let exit = conclude(&summary, &folder);
        match original {
            Some((Ok(()), original)) => remark(likeness(&original, &Folder::open(&folder)?)),
            Some((Err(damage), _)) => remark(format!("note: {damage}")),
            None => {}
        }
        exit
    }

    /// Whether a run that takes its scenario from the result in `dir` belongs in that same folder.
    fn adds_to(&self, dir: &Path, stored: &Manifest, new: &Manifest) -> bool {
        let is_longer = new.trials > stored.trials && stored.shard.is_none() && self.shard.is_none();
        let is_unfinished = !self.scenario.has_overrides() && Folder::open(dir).is_err();
        self.resume || is_unfinished || (is_longer && stored.difference_in_each_trial(new).is_none())
    }
}

fn own_name(dir: &Path) -> String {
    let dir = dir.canonicalize().unwrap_or_else(|_| PathBuf::from(dir));
    dir.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Says whether a rerun gave the rows of the result that it was made from.
fn likeness(original: &Folder, rerun: &Folder) -> String {
    let (old, new) = (original.dir().display(), rerun.dir().display());
    match rerun.has_rows_of(original) {
        true => format!("Every row is the same as in `{old}`."),
        false => format!(
            "The rows are not those of `{old}`, which faultgap {} made. `faultgap compare` on it and `{new}` tests the difference.",
            original.manifest().program_version.escape_debug()
        ),
    }
}
