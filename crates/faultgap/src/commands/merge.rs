use std::path::PathBuf;

use clap::Args;

use crate::{Exit, Failure, terminal::conclude};

/// Join the shards of a campaign into the result that one machine would have given.
#[derive(Args)]
#[command(after_help = "Example:
  faultgap run scenario.yaml --shard 0/2 --out shards/0
  faultgap run scenario.yaml --shard 1/2 --out shards/1
  faultgap merge shards/0 shards/1 --out reports/whole")]
pub struct Merge {
    /// Every shard's result folder, in any order.
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    /// The folder for the whole result.
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// Write into a folder that holds something else. Files that faultgap did not write stay.
    #[arg(long)]
    force: bool,
}

impl Merge {
    pub fn execute(self) -> Result<Exit, Failure> {
        conclude(&faultgap_results::merge(&self.shards, &self.out, self.force, crate::render)?, &self.out)
    }
}
