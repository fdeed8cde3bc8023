use std::{fmt, ops::Range, sync::Arc};

/// Something wrong with a scenario, and where it was written.
#[derive(Clone, Debug)]
pub struct ScenarioError {
    /// `file:line:column`, or the option of the command line.
    pub place: String,
    /// Dotted, and empty if the trouble is with the whole file.
    pub key: String,
    pub message: String,
    pub hint: Option<String>,
    pub excerpt: Option<Excerpt>,
}

/// A file, and the bytes of it to underline.
#[derive(Clone, Debug)]
pub struct Excerpt {
    pub name: String,
    pub text: Arc<str>,
    pub span: Range<usize>,
}

impl ScenarioError {
    /// Everything but the hint.
    pub fn headline(&self) -> String {
        let parts = [self.place.as_str(), &self.key, &self.message];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
    }
}

impl fmt::Display for ScenarioError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.headline())?;
        self.hint.iter().try_for_each(|hint| write!(f, " ({hint})"))
    }
}

impl std::error::Error for ScenarioError {}
