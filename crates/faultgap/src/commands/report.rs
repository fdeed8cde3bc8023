use std::path::PathBuf;

use clap::Args;
use faultgap_campaign::Plan;
use faultgap_results::{Folder, summarize};

use crate::{
    Catalogue, Document, Exit, Failure,
    files::{read, save_all},
    terminal::{conclude, print},
};

/// Draw the report again from stored results, or write its charts and tables for a paper.
#[derive(Args)]
#[command(after_help = "Examples:
  faultgap report reports/containment-under-loss
  faultgap report reports/containment-under-loss --paper figures")]
pub struct Report {
    /// The result folder.
    dir: PathBuf,
    /// Write each chart as PDF and CSV, and each table as LaTeX, into this folder.
    #[arg(long, value_name = "FOLDER")]
    paper: Option<PathBuf>,
    /// Take the `report` key from this edited scenario, without running it.
    #[arg(long, value_name = "FILE", requires = "paper")]
    scenario: Option<PathBuf>,
    /// A TrueType or OpenType font for the letters that the built-in one lacks.
    #[arg(long, value_name = "FILE", requires = "paper")]
    font: Option<PathBuf>,
    /// Overwrite files of the same names in --paper.
    #[arg(long, requires = "paper")]
    force: bool,
}

impl Report {
    pub fn execute(self, catalogue: &Catalogue) -> Result<Exit, Failure> {
        let mut folder = Folder::open(&self.dir)?;
        let Some(paper) = &self.paper else { return conclude(&crate::render(&folder)?, &self.dir) };
        if let Some(scenario) = &self.scenario {
            let mut overrides = folder.manifest().overrides.iter();
            let document =
                overrides.try_fold(Document::open(scenario)?, |document, setting| document.set(setting))?;
            folder = folder.with_report_of(&Plan::new(&document, catalogue)?.manifest)?;
        }
        let font = self.font.as_deref().map(read).transpose()?;
        let files = faultgap_report::paper::files(&folder, &summarize(&folder)?, font.as_deref())?;
        save_all(paper, &files, self.force)?;
        let (count, paper) = (files.len(), paper.display());
        print(format!(
            "Wrote {count} files to {paper}. paper.tex sets the figures and the main tables, with captions.\n"
        ))?;
        Ok(Exit::Done)
    }
}
