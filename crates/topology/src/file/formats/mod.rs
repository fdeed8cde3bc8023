//! One reader for each format, and what they share.

mod gml;

use std::borrow::Cow;

use faultgap_settings::Problem;

use super::{
    draft::{Draft, Met},
    excerpt,
    network::Network,
};
use crate::Format;

/// Reads the text of the file called `name`. Problems start with that name and a line.
pub(super) fn read<'a>(
    name: &str,
    text: &'a str,
    format: Option<Format>,
    mut draft: Draft<'a>,
) -> Result<Network, Problem> {
    let outcome = match format.unwrap_or(Format::Gml) {
        Format::Gml => gml::read(text, &mut draft),
    };
    let located = |place: String, problem: Problem| Problem {
        message: format!("{place}: {}", problem.message),
        ..problem
    };
    outcome.map_err(|flaw| located(format!("`{name}`, line {}", line_at(text, flaw.at)), flaw.problem))?;
    draft.finish().map_err(|problem| located(format!("`{name}`"), problem))
}

/// Lines end with LF, CRLF or a lone CR.
fn line_at(text: &str, offset: usize) -> usize {
    let bytes = text.as_bytes();
    let ends_line =
        |&at: &usize| bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
    1 + (0..offset.min(text.trim_end().len())).filter(ends_line).count()
}

/// A problem at a byte offset. Lines are counted only when there is one to report.
struct Flaw {
    at: usize,
    problem: Problem,
}

type Parsed<T> = Result<T, Box<Flaw>>;

#[cold]
fn flaw<T>(at: usize, message: impl Into<String>) -> Parsed<T> {
    Err(Problem::new(message)).at(at)
}

trait At<T> {
    fn at(self, offset: usize) -> Parsed<T>;
}

impl<T> At<T> for Result<T, Problem> {
    #[inline]
    fn at(self, at: usize) -> Parsed<T> {
        self.map_err(|problem| Box::new(Flaw { at, problem }))
    }
}

/// For the formats in which each node is declared once, before or after its edges.
#[derive(Default)]
struct Roll {
    /// By node: where an edge first named it, until it is declared.
    awaited: Vec<Option<usize>>,
}

impl Roll {
    fn declare<'a>(&mut self, draft: &mut Draft<'a>, id: Cow<'a, str>, at: usize) -> Parsed<Met> {
        let node = self.mention(draft, id, at)?;
        match self.awaited[node as usize].take() {
            Some(_) => Ok(node),
            None => flaw(at, format!("a second node has the id `{}`", excerpt(&draft.id(node)))),
        }
    }

    fn mention<'a>(&mut self, draft: &mut Draft<'a>, id: Cow<'a, str>, at: usize) -> Parsed<Met> {
        let node = draft.node(id).at(at)?;
        if node as usize == self.awaited.len() {
            self.awaited.push(Some(at));
        }
        Ok(node)
    }

    fn check(&self, draft: &Draft) -> Parsed<()> {
        match (0..).zip(&self.awaited).find_map(|(node, at)| Some((node, (*at)?))) {
            Some((node, at)) => {
                flaw(at, format!("an edge ends at `{}`, but no node has that id", excerpt(&draft.id(node))))
            }
            None => Ok(()),
        }
    }
}
