use std::path::PathBuf;

use clap::Args;
use faultgap_results::{Folder, summarize};
use serde_json::json;

use crate::{
    Exit, Failure,
    terminal::{json, print, status},
};

/// Check a result's tables and print its summary. Nothing is written.
#[derive(Args)]
#[command(after_help = "Example:\n  faultgap show reports/containment-under-loss")]
pub struct Show {
    /// The result folder.
    dir: PathBuf,
    /// Print JSON: `summary` as in summary.json, and the usual `text`.
    #[arg(long)]
    json: bool,
}

impl Show {
    pub fn execute(self) -> Result<Exit, Failure> {
        let summary = summarize(&Folder::open(&self.dir)?)?;
        let text = faultgap_report::terminal(&summary);
        print(if self.json { json(json!({"summary": summary, "text": text})) } else { text })?;
        status(&summary)
    }
}
