//! Every way for work to end badly.

use std::{fmt, ops::Range, sync::Arc};

use faultgap_settings::Problem;

/// How work ended. The values are the command's exit statuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    /// An expectation, comparison or check failed.
    Failed = 1,
    BadInput = 2,
    CouldNotFinish = 3,
    Interrupted = 130,
}

impl Exit {
    /// For work that came to a verdict.
    pub fn of(passed: bool) -> Self {
        if passed { Self::Done } else { Self::Failed }
    }
}

/// Why something could not be done.
#[derive(Clone, Debug)]
pub struct Failure {
    pub exit: Exit,
    /// If a setting is at fault, this begins with its place and its key.
    pub message: String,
    /// The dotted key of the setting at fault, if one is.
    pub key: Option<String>,
    /// What to do about it.
    pub hint: Option<String>,
    /// Where a scenario file is at fault.
    pub excerpt: Option<Box<Excerpt>>,
}

/// A file, and the bytes of it to underline.
#[derive(Clone, Debug)]
pub struct Excerpt {
    pub name: String,
    pub text: Arc<str>,
    pub span: Range<usize>,
}

impl Failure {
    pub fn new(exit: Exit, message: impl Into<String>) -> Self {
        Self { exit, message: message.into(), key: None, hint: None, excerpt: None }
    }

    /// The user asked for something that cannot be.
    pub fn bad_input(message: impl Into<String>) -> Self {
        Self::new(Exit::BadInput, message)
    }

    /// The request was sound, but the work could not be done.
    pub fn could_not_finish(message: impl Into<String>) -> Self {
        Self::new(Exit::CouldNotFinish, message)
    }

    /// Says what to do about it.
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// `place` is `file:line:column`, or an option of the command line.
    pub(crate) fn at(place: &str, problem: Problem) -> Self {
        let key = problem.key();
        let parts: Vec<&str> =
            [place, &key, &problem.message].into_iter().filter(|part| !part.is_empty()).collect();
        let failure = Self::new(Exit::BadInput, parts.join(": "));
        Self { key: Some(key).filter(|key| !key.is_empty()), hint: problem.hint, ..failure }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, " ({hint})"))
    }
}

impl std::error::Error for Failure {}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::at("", problem)
    }
}

impl From<faultgap_results::Error> for Failure {
    fn from(error: faultgap_results::Error) -> Self {
        let exit = if error.bad_input { Exit::BadInput } else { Exit::CouldNotFinish };
        Self { hint: error.hint, ..Self::new(exit, error.message) }
    }
}
