//! What is wrong with a setting, at which key, and what to do about it.

use std::fmt::{self, Display};

/// Something wrong with a setting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// Keys and list indices, from the outermost to the one at fault.
    pub path: Vec<String>,
    pub message: String,
    pub hint: Option<String>,
    pub kind: ProblemKind,
}

/// What sort of problem it is, for code that treats some sorts differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProblemKind {
    /// The value is wrong.
    Invalid,
    /// A required key is not there.
    Missing,
    /// The value is none of the names that are allowed.
    UnknownName,
    /// The key is none of those that are allowed. It is `misspelt` if one of them is much like it.
    UnknownKey { misspelt: bool },
    /// The key is known, but changes nothing here.
    NoEffect,
}

impl Problem {
    /// A problem with the value at hand. Callers add its key with [`within`](Self::within).
    pub fn new(message: impl Into<String>) -> Self {
        Self { path: Vec::new(), message: message.into(), hint: None, kind: ProblemKind::Invalid }
    }

    /// A problem with the setting at a dotted `key`.
    pub fn at(key: &str, message: impl Into<String>) -> Self {
        Self::new(message).within(key)
    }

    /// The setting at `key` would have no effect, for the reason given.
    pub fn unused(key: &str, reason: impl Display) -> Self {
        Self::at(key, format!("has no effect, because {reason}"))
            .hint("remove it")
            .of_kind(ProblemKind::NoEffect)
    }

    /// `found` is not among the `known` names of a `what`.
    pub fn unknown<S: AsRef<str>>(what: &str, found: &str, known: impl IntoIterator<Item = S>) -> Self {
        let known: Vec<S> = known.into_iter().collect();
        let names: Vec<&str> = known.iter().map(AsRef::as_ref).filter(|n| !n.starts_with('_')).collect();
        let hint = match nearest(found, names.iter().copied()) {
            Some(name) => format!("did you mean `{name}`?"),
            None if names.is_empty() => format!("there is no {what} to set here"),
            None => format!("choose from {}", names.join(", ")),
        };
        Self::new(format!("unknown {what} `{found}`")).hint(hint).of_kind(ProblemKind::UnknownName)
    }

    /// As [`unknown`](Self::unknown), where `found` is a key rather than a value.
    pub fn unknown_key<S: AsRef<str>>(what: &str, found: &str, known: impl IntoIterator<Item = S>) -> Self {
        let known: Vec<S> = known.into_iter().collect();
        let misspelt = nearest(found, known.iter().map(AsRef::as_ref)).is_some();
        Self::unknown(what, found, known).of_kind(ProblemKind::UnknownKey { misspelt })
    }

    pub fn of_kind(self, kind: ProblemKind) -> Self {
        Self { kind, ..self }
    }

    /// The key is unknown or has no effect here. That is harmless if another cell of a sweep uses it.
    pub fn is_unused(&self) -> bool {
        matches!(self.kind, ProblemKind::UnknownKey { .. } | ProblemKind::NoEffect)
    }

    /// Says what to do about it.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Puts a dotted `key` in front of the path.
    pub fn within(mut self, key: impl Display) -> Self {
        self.path.splice(0..0, key.to_string().split('.').map(str::to_owned));
        self
    }

    /// The same as an error of serde's. That holds only text, so the hint travels as a second line.
    pub fn into_serde<E: serde::de::Error>(self) -> E {
        E::custom(Vec::from_iter([self.message].into_iter().chain(self.hint)).join("\n"))
    }

    /// The path as a dotted key.
    pub fn key(&self) -> String {
        self.path.join(".")
    }
}

/// [`Problem::within`] for results.
pub trait Within {
    fn within(self, key: impl Display) -> Self;
}

impl<T> Within for Result<T, Problem> {
    fn within(self, key: impl Display) -> Self {
        self.map_err(|problem| problem.within(key))
    }
}

/// The known name that `found` is most likely a slip for.
pub fn nearest<'a>(found: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let found = found.to_lowercase();
    let likeness = |name: &str| {
        let edits = strsim::normalized_damerau_levenshtein(&found, name);
        let partial = found.len() > 2 && (name.contains(&found) || found.starts_with(name));
        if partial { edits.max(0.6) } else { edits }
    };
    let best = known.into_iter().map(|name| (likeness(name), name)).min_by(|a, b| b.0.total_cmp(&a.0))?;
    (best.0 >= 0.6).then_some(best.1)
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "{}: ", self.key())?;
        }
        f.write_str(&self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, " ({hint})"))
    }
}

impl std::error::Error for Problem {}

impl serde::de::Error for Problem {
    /// Undoes [`Problem::into_serde`].
    fn custom<T: Display>(message: T) -> Self {
        let text = message.to_string();
        match text.split_once('\n') {
            Some((message, hint)) => Self::new(message).hint(hint),
            None => Self::new(text),
        }
    }

    fn unknown_variant(found: &str, known: &'static [&'static str]) -> Self {
        Self::unknown("name", found, known)
    }

    fn unknown_field(found: &str, known: &'static [&'static str]) -> Self {
        Self::unknown_key("key", found, known)
    }

    fn missing_field(key: &'static str) -> Self {
        Self::new(format!("`{key}` is missing"))
            .hint(format!("add `{key}: ...` here"))
            .of_kind(ProblemKind::Missing)
    }
}
