use std::path::PathBuf;

use clap::Args;
use faultgap_report::comparison;
use faultgap_results::Folder;

use crate::{
    Exit, Failure,
    args::ending_in,
    files::save,
    terminal::{json, print},
};

/// Compare two results cell by cell, and fail on a regression.
#[derive(Args)]
#[command(after_help = "Examples:
  faultgap compare reports/baseline reports/today
  faultgap compare reports/baseline reports/today --markdown changes.md --chart changes.svg")]
pub struct Compare {
    /// The baseline's result folder.
    old: PathBuf,
    /// The result folder to test. Its scenario's `compare` key sets the rules.
    new: PathBuf,
    /// Print every test as JSON.
    #[arg(long)]
    json: bool,
    /// Also write what changed as Markdown.
    #[arg(long, value_name = "FILE", value_parser = ending_in(".md"))]
    markdown: Option<PathBuf>,
    /// Also write what changed as an SVG chart.
    #[arg(long, value_name = "FILE", value_parser = ending_in(".svg"))]
    chart: Option<PathBuf>,
}

impl Compare {
    pub fn execute(self) -> Result<Exit, Failure> {
        let found = faultgap_results::compare(&Folder::open(&self.old)?, &Folder::open(&self.new)?)?;
        if let Some(file) = &self.markdown {
            save(file, comparison::markdown(&found), true)?;
        }
        if let Some(file) = &self.chart {
            save(file, comparison::chart(&found), true)?;
        }
        print(if self.json { json(&found) } else { comparison::terminal(&found) })?;
        Ok(Exit::of(found.passed))
    }
}
