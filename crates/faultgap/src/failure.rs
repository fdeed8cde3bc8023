//! Every way for a command to end badly, with its exit status and its look on the terminal.

use std::{fmt, io};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use faultgap_campaign::{Excerpt, RunError, ScenarioError};
use faultgap_settings::Problem;

/// The exit statuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    /// An expectation, comparison or check failed.
    Failed = 1,
    BadInput = 2,
    CouldNotFinish = 3,
    Interrupted = 130,
}

/// Why something could not be done.
#[derive(Debug)]
pub struct Failure {
    pub(crate) exit: Exit,
    message: String,
    hint: Option<String>,
    excerpt: Option<Excerpt>,
}

impl Failure {
    pub(crate) fn new(exit: Exit, message: impl Into<String>) -> Self {
        Self { exit, message: message.into(), hint: None, excerpt: None }
    }

    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// The message, then the line with its key underlined, then the hint.
    pub(crate) fn render(&self, colour: bool) -> String {
        let snippet = self.excerpt.iter().map(|Excerpt { name, text, span }| {
            Snippet::source(&**text).path(name).annotation(AnnotationKind::Primary.span(span.clone()))
        });
        let help = self.hint.iter().map(|hint| Level::HELP.message(hint));
        let group =
            Group::with_title(Level::ERROR.primary_title(&self.message)).elements(snippet).elements(help);
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group]) + "\n"
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, " ({hint})"))
    }
}

impl std::error::Error for Failure {}

impl From<Box<ScenarioError>> for Failure {
    fn from(error: Box<ScenarioError>) -> Self {
        Self { exit: Exit::BadInput, message: error.headline(), hint: error.hint, excerpt: error.excerpt }
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self { hint: problem.hint, ..Self::new(Exit::BadInput, problem.message) }
    }
}

impl From<faultgap_results::Error> for Failure {
    fn from(error: faultgap_results::Error) -> Self {
        let exit = if error.is_bad_input() { Exit::BadInput } else { Exit::CouldNotFinish };
        Self { hint: error.hint, ..Self::new(exit, error.message) }
    }
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Self {
        let message = error.to_string();
        match error {
            RunError::Folder(error) => error.into(),
            RunError::Interrupted(_) => {
                Self::new(Exit::Interrupted, message).hint("run the same command with --resume to go on")
            }
            RunError::Trial { finished, kept_in, .. } => Self::new(Exit::CouldNotFinish, message)
                .hint(format!("the {finished} trials before it are kept in {}", kept_in.display())),
        }
    }
}

/// Commands do their own file handling, so this is a failure to print.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        let why = if error.kind() == io::ErrorKind::BrokenPipe {
            "the pipe was closed".to_owned()
        } else {
            error.to_string()
        };
        Self::new(Exit::CouldNotFinish, format!("cannot print the output: {why}"))
    }
}
