use std::path::PathBuf;

use clap::Args;
use faultgap_campaign::{ReplayOptions, TrialHome, repeat, replay};
use faultgap_settings::Duration;
use faultgap_topology::NodeName;

use crate::{Catalogue, Exit, Failure, args::count_up_to, files::save_all, terminal::print};

/// Run one trial again, and write its trace, a space-time diagram and a page that steps through it.
#[derive(Args)]
#[command(after_help = "Examples:
  faultgap replay reports/containment-under-loss --trial 3
  faultgap replay reports/fault-gap --trial 0 --from 1s --until 1.5s")]
pub struct Replay {
    /// The result folder.
    dir: PathBuf,
    /// The trial's id: its value in the `trial` column.
    #[arg(long, value_name = "ID")]
    trial: u64,
    /// Begin at this simulated time.
    #[arg(long, value_name = "TIME")]
    from: Option<Duration>,
    /// End at this simulated time.
    #[arg(long, value_name = "TIME")]
    until: Option<Duration>,
    /// Show the neighbourhood of this node. By default, that of the first victims.
    #[arg(long, value_name = "ID", allow_negative_numbers = true)]
    around: Option<String>,
    /// Show this many nodes. By default, all of up to 2,000, and otherwise 300.
    #[arg(long, value_name = "N", value_parser = count_up_to(100_000))]
    nodes: Option<u64>,
    /// Keep this many heartbeats, as many messages, and as many other events. By default, 100,000.
    #[arg(long, value_name = "N", value_parser = count_up_to(5_000_000))]
    events: Option<u64>,
    /// Where the files go. By default, replays/ID in the result folder.
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Overwrite files of the same names in --out.
    #[arg(long, requires = "out")]
    force: bool,
}

impl Replay {
    pub fn execute(self, catalogue: &Catalogue) -> Result<Exit, Failure> {
        if self.until.is_some_and(|until| until < self.from.unwrap_or_default()) {
            return Err(Failure::bad_input("--until is before --from"));
        }
        let options = ReplayOptions {
            from: self.from,
            until: self.until,
            around: self.around.clone().map(NodeName),
            nodes: self.nodes.map(|nodes| nodes as u32),
            events: self.events.map_or(ReplayOptions::default().events, |events| events as usize),
        };
        let repeated = repeat(&self.dir, self.trial, catalogue)?;
        let replay = replay(&repeated, &options)?;

        let files = faultgap_report::replay::files(&replay);
        let inside = format!("replays/{}/", self.trial);
        let (parent, likeness) = match &repeated.home {
            TrialHome::Result(_) => (&self.dir, "matches its stored row"),
            TrialHome::FailedRun(place) => (place, "ends in an error again"),
        };
        let dir = self.out.clone().unwrap_or_else(|| parent.join(&inside));
        let listing: String =
            files.iter().map(|(name, _)| format!("{}\n", dir.join(name).display())).collect();
        match &repeated.home {
            TrialHome::Result(folder) if self.out.is_none() => {
                let files: Vec<_> =
                    files.into_iter().map(|(name, bytes)| (format!("{inside}{name}"), bytes)).collect();
                folder.publish(&files, &inside)?;
            }
            _ => save_all(&dir, &files, self.force || self.out.is_none())?,
        }
        let summary = faultgap_report::replay::terminal(&replay);
        print(format!("Trial {} {likeness}.\n{summary}\n{listing}", self.trial))?;
        Ok(Exit::Done)
    }
}
