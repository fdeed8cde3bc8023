//! Problems in a file, and the lines at which they lie.

use faultgap_settings::Problem;

pub fn in_file(name: &str, problem: Problem) -> Problem {
    Problem { message: format!("`{name}`: {}", problem.message), ..problem }
}

#[expect(clippy::boxed_local, reason = "errors travel boxed, to keep results small")]
pub fn locate(name: &str, text: &str, error: Box<ParseError>) -> Problem {
    let ParseError { at, problem } = *error;
    Problem { message: format!("`{name}`, line {}: {}", line_at(text, at), problem.message), ..problem }
}

/// A setting for a hint, as a scenario and as the `topology` command write it.
pub fn setting(key: &str, value: impl std::fmt::Display) -> String {
    let value = value.to_string();
    format!("`{key}: {value}` (`--{key} {}`)", value.replace(['[', ']', ' '], ""))
}

/// Lines end with LF, CRLF or a lone CR.
pub fn line_at(text: &str, offset: usize) -> usize {
    let bytes = text.as_bytes();
    let ends_line =
        |&at: &usize| bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
    1 + (0..offset.min(text.trim_end().len())).filter(ends_line).count()
}

/// A problem at a byte offset. Lines are counted only when there is one to report.
pub struct ParseError {
    pub at: usize,
    pub problem: Problem,
}

pub type Parsed<T> = Result<T, Box<ParseError>>;

#[cold]
pub fn refuse<T>(at: usize, message: impl Into<String>) -> Parsed<T> {
    Err(Problem::new(message)).at(at)
}

#[cold]
pub fn refuse_with_hint<T>(at: usize, message: impl Into<String>, hint: impl Into<String>) -> Parsed<T> {
    Err(Problem::new(message).hint(hint)).at(at)
}

pub trait At<T> {
    fn at(self, offset: usize) -> Parsed<T>;
}

impl<T> At<T> for Result<T, Problem> {
    #[inline]
    fn at(self, at: usize) -> Parsed<T> {
        self.map_err(|problem| Box::new(ParseError { at, problem }))
    }
}
