use std::{fmt, io, path::Path};

/// Why a result could not be read or written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The user's request or files are at fault.
    pub bad_input: bool,
    pub message: String,
    pub hint: Option<String>,
}

impl Error {
    /// The user named the wrong folder, or its contents are not what they should be.
    pub fn bad_input(message: impl Into<String>) -> Self {
        Self { bad_input: true, message: message.into(), hint: None }
    }

    /// The request was sound, but the work could not be done.
    pub fn could_not_finish(message: impl Into<String>) -> Self {
        Self { bad_input: false, message: message.into(), hint: None }
    }

    /// Adds what the user can do about it.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Bad input, as a sentence whose subject is `path`.
    pub(crate) fn about(path: &Path, predicate: impl fmt::Display) -> Self {
        Self::bad_input(format!("`{}` {predicate}", path.display()))
    }

    /// A failed read.
    pub fn reading(path: &Path, cause: impl fmt::Display) -> Self {
        Self::bad_input(format!("cannot read `{}`: {cause}", path.display()))
    }

    /// A failed write, with advice for a full disk or a read-only folder.
    pub fn writing(path: &Path, cause: io::Error) -> Self {
        use io::ErrorKind::*;
        let failed = |why: &str| Self::could_not_finish(format!("cannot write `{}`: {why}", path.display()));
        match cause.kind() {
            StorageFull | QuotaExceeded => failed("the disk is full").hint(
                "any earlier result is untouched; free some space, and the same command will go on from here",
            ),
            PermissionDenied | ReadOnlyFilesystem => {
                failed("the folder is read-only").hint("use a folder that you may write to")
            }
            _ => failed(&cause.to_string()),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, " ({hint})"))
    }
}

impl std::error::Error for Error {}

/// Names the path in a failed write.
pub(crate) trait Writing<T> {
    fn writing(self, path: &Path) -> Result<T, Error>;
}

impl<T> Writing<T> for io::Result<T> {
    fn writing(self, path: &Path) -> Result<T, Error> {
        self.map_err(|cause| Error::writing(path, cause))
    }
}
