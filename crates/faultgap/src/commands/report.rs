use std::path::PathBuf;

use clap::Args;
use faultgap_results::Folder;

use crate::{Exit, Failure, terminal::conclude};

/// Draw the report again from stored results.
#[derive(Args)]
#[command(after_help = "Example:\n  faultgap report reports/containment-under-loss")]
pub struct Report {
    /// The result folder.
    dir: PathBuf,
}

impl Report {
    pub fn execute(self) -> Result<Exit, Failure> {
        conclude(&crate::render(&Folder::open(&self.dir)?)?, &self.dir)
    }
}
