//! What `check`, `search` and `shrink` share.

use std::{
    fs,
    io::Write,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering},
};

use clap::Args;
use faultgap_campaign::{
    Plan,
    verify::{Effort, Standalone, VerifyError},
};
use faultgap_check::Watch;
use faultgap_results::slug;
use faultgap_settings::{Mapping, inline};

use super::{
    ScenarioArgs, remark,
    run::{on_interrupt, progress_bar},
};
use crate::{Catalogue, Document, Failure, failure::Exit};

/// Where there is no terminal for a bar, progress is a line this often.
const SECONDS_BETWEEN_LINES: u64 = 10;

/// Where a scenario is written.
#[derive(Args)]
pub struct FileArgs {
    /// The scenario file to write. By default, a new one in reports/.
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace that file if it exists.
    #[arg(long, requires = "out")]
    force: bool,
}

#[derive(Args)]
pub struct EffortArgs {
    /// How much work to do, in moves and events, such as 1e9. The default takes about ten seconds.
    #[arg(long, value_name = "N", value_parser = count)]
    budget: Option<u64>,
    /// Worker threads. By default, one for each core. The result is the same with any number.
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

fn count(text: &str) -> Result<u64, String> {
    faultgap_settings::read(&text.into())
        .ok()
        .filter(|&count| count > 0)
        .ok_or("expected a count above 0".to_owned())
}

impl EffortArgs {
    pub fn effort<'a>(&self, catalogue: &'a Catalogue, watch: Watch<'a>) -> Effort<'a> {
        let jobs = self.jobs.or(std::thread::available_parallelism().ok()).map_or(1, usize::from);
        Effort { catalogue, budget: self.budget, jobs, watch }
    }
}

impl FileArgs {
    /// Refuses a file that is in the way, before any work is done.
    pub fn check(&self) -> Result<(), Failure> {
        match &self.out {
            Some(path) if path.is_dir() => {
                Err(Failure::new(Exit::BadInput, format!("`{}` is a folder", path.display())))
            }
            Some(path) if path.exists() && !self.force => {
                let message = format!("`{}` exists", path.display());
                Err(Failure::new(Exit::BadInput, message).hint("name another file, or add --force"))
            }
            _ => Ok(()),
        }
    }

    /// Writes the scenario and what it names. A name that holds something else gets a number.
    pub fn save(&mut self, scenario: &Standalone, name: &str, what: &str) -> Result<PathBuf, Failure> {
        let usual =
            || Path::new("reports").join(format!("{}-{what}.yaml", slug(name)).trim_start_matches('-'));
        let (wanted, force) = (self.out.clone().unwrap_or_else(usual), std::mem::take(&mut self.force));
        let stem = wanted.file_stem().unwrap_or_default().to_string_lossy();
        let numbered = (2..).map(|number| wanted.with_file_name(format!("{stem}-{number}.yaml")));
        let is_free = |(path, bytes): &(PathBuf, std::sync::Arc<[u8]>)| {
            !path.exists() || fs::read(path).is_ok_and(|old| *old == **bytes)
        };
        let mut places = [wanted.clone()].into_iter().chain(numbered).map(|path| scenario.files_at(&path));
        let files = places.find(|files| force || files.iter().all(is_free)).expect("the numbers never end");
        for (path, bytes) in files.iter().rev().filter(|(path, _)| force || !path.exists()) {
            let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| {
                fs::File::options()
                    .write(true)
                    .create(true)
                    .truncate(true)
                    .create_new(!force)
                    .open(path)?
                    .write_all(bytes)
            });
            let failure = |cause| {
                Failure::new(Exit::CouldNotFinish, format!("cannot write `{}`: {cause}", path.display()))
            };
            written.map_err(failure)?;
        }
        Ok(files[0].0.clone())
    }
}

/// Plans a scenario whose protocol may be outside its assumptions.
pub fn open(scenario: &ScenarioArgs, catalogue: &Catalogue) -> Result<(Document, Plan), Failure> {
    if scenario.trials.is_some() {
        return Err(Failure::new(Exit::BadInput, "--trials has no effect on this command").hint("remove it"));
    }
    let document = scenario.document()?.lenient();
    let plan = Plan::new(&document, catalogue)?;
    plan.warnings.iter().for_each(|warning| remark(format!("note: {warning}")));
    Ok((document, plan))
}

/// Does work that shows its progress, and stops at Ctrl-C.
pub fn watched<T>(
    document: &Document,
    unit: &'static str,
    work: impl FnOnce(Watch) -> Result<T, VerifyError>,
) -> Result<T, Failure> {
    let (bar, interrupt, lines) = (progress_bar(unit), on_interrupt(), AtomicU64::new(0));
    let started = std::time::Instant::now();
    let watch = |done, total| {
        bar.set_length(total);
        bar.set_position(done);
        let due = started.elapsed().as_secs() / SECONDS_BETWEEN_LINES;
        if bar.is_hidden() && lines.fetch_max(due, Ordering::Relaxed) < due {
            remark(format!("{done} of {total} {unit}"));
        }
        !interrupt.load(Ordering::Relaxed)
    };
    work(&watch).map_err(|error| match error {
        VerifyError::BadInput(problem) if problem.path.is_empty() => problem.into(),
        VerifyError::BadInput(problem) => document.explain(problem).into(),
        VerifyError::CouldNotFinish(problem) => {
            problem.hint.into_iter().fold(Failure::new(Exit::CouldNotFinish, problem.message), Failure::hint)
        }
        VerifyError::Interrupted => Failure::new(Exit::Interrupted, "interrupted, with nothing to show"),
    })
}

/// A cell's values on the axes of its sweep.
pub fn label(cell: &Mapping) -> String {
    cell.iter()
        .map(|(axis, value)| format!("{} = {}", inline(axis), inline(value)))
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn json(value: serde_json::Value) -> String {
    format!("{value:#}\n")
}
