use std::{
    fs,
    path::{Path, PathBuf},
};

use clap::Args;
use faultgap_report::comparison;
use faultgap_results::{Error, Folder};

use super::print;
use crate::{Failure, failure::Exit};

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
    #[arg(long, value_name = "FILE", value_parser = super::ending_in(".md"))]
    markdown: Option<PathBuf>,
    /// Also write what changed as an SVG chart.
    #[arg(long, value_name = "FILE", value_parser = super::ending_in(".svg"))]
    chart: Option<PathBuf>,
}

impl Compare {
    pub fn execute(self) -> Result<Exit, Failure> {
        let found = faultgap_results::compare(&Folder::open(&self.old)?, &Folder::open(&self.new)?)?;
        if let Some(file) = &self.markdown {
            save(file, &comparison::markdown(&found))?;
        }
        if let Some(file) = &self.chart {
            save(file, &comparison::chart(&found))?;
        }
        print(match self.json {
            true => serde_json::to_string_pretty(&found).expect("a comparison is plain data") + "\n",
            false => comparison::terminal(&found),
        })?;
        Ok(if found.passed { Exit::Done } else { Exit::Failed })
    }
}

fn save(file: &Path, text: &str) -> Result<(), Error> {
    let saved = file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(file, text));
    saved.map_err(|cause| Error::could_not_finish(format!("cannot write `{}`: {cause}", file.display())))
}
