use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::{Exit, Failure, cli::Cli, terminal::print};

/// Print a script that completes faultgap's commands and options in a shell.
#[derive(Args)]
#[command(after_help = "Examples:
  source <(faultgap completions bash)
  faultgap completions fish > ~/.config/fish/completions/faultgap.fish")]
pub struct Completions {
    /// The shell.
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub fn execute(self) -> Result<Exit, Failure> {
        // The generator panics if it cannot write, so it is not given the pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "faultgap", &mut script);
        print(String::from_utf8_lossy(&script))?;
        Ok(Exit::Done)
    }
}
