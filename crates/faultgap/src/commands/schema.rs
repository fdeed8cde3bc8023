use clap::Args;

use crate::{
    Catalogue, Exit, Failure,
    terminal::{json, print},
};

/// Print the JSON Schema of scenarios, which editors use for completion.
#[derive(Args)]
#[command(after_help = "Example:
  faultgap schema > scenario.schema.json

Then start a scenario with the line
  # yaml-language-server: $schema=scenario.schema.json")]
pub struct Schema {
    /// Print a reference of every key instead.
    #[arg(long)]
    markdown: bool,
}

impl Schema {
    pub fn execute(self, catalogue: &Catalogue) -> Result<Exit, Failure> {
        print(if self.markdown { catalogue.reference() } else { json(catalogue.schema()) })?;
        Ok(Exit::Done)
    }
}
