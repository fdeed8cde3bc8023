//! One reader for each format, and what they share.

mod dot;
mod gml;
mod graphml;
mod matrix_market;
mod node_link;
mod recognize;
mod table;

use std::borrow::Cow;

use faultgap_settings::Problem;

pub(super) use self::table::Matrix;
use self::{recognize::recognize, table::Rows};
use super::{draft::Draft, ids::Met, meaning::Meaning};
use crate::{FileSpec, Format};

/// Reads the text of the file that `spec` names. Problems in the file start with its name and a line.
pub(super) fn read<'a>(spec: &FileSpec, text: &'a str, draft: &mut Draft<'a>) -> Result<(), Problem> {
    let rows = Rows::new(text).skip_lines(spec.skip.unwrap_or(0));
    let located = |flaw| locate(&spec.path, text, flaw).within("path");
    let format = spec.format.map_or_else(|| recognize(spec, rows), Ok).map_err(located)?;
    check_table_keys(spec, format)?;
    match format {
        Format::Gml => gml::read(text, draft),
        Format::Graphml => graphml::read(text, draft),
        Format::Dot => dot::read(text, draft),
        Format::NodeLink => node_link::read(text, draft),
        Format::MatrixMarket => matrix_market::read(rows, draft),
        Format::EdgeList => table::edge_list::read(rows, spec, draft),
        Format::AdjacencyList => table::read_adjacency_list(rows, spec, draft),
        Format::Matrix => table::matrix::read(rows, spec, draft),
    }
    .map_err(located)
}

pub(super) fn read_node_table<'a>(name: &str, text: &'a str, draft: &mut Draft<'a>) -> Result<(), Problem> {
    table::read_node_table(Rows::new(text), draft).map_err(|flaw| locate(name, text, flaw))
}

/// The labels and entries of a matrix that is not a graph.
pub(super) fn read_latencies(
    name: &str,
    text: &str,
    meaning: Meaning,
) -> Result<(Vec<String>, Matrix), Problem> {
    table::matrix::read_latencies(Rows::new(text), meaning).map_err(|flaw| locate(name, text, flaw))
}

fn check_table_keys(spec: &FileSpec, format: Format) -> Result<(), Problem> {
    let is_edge_list = format == Format::EdgeList;
    let is_table = is_edge_list || matches!(format, Format::AdjacencyList | Format::Matrix);
    let useless = [
        ("separator", spec.separator.is_some() && !is_table),
        ("skip", spec.skip.is_some() && !is_table),
        ("header", spec.header.is_some() && !is_edge_list),
        ("ends", spec.ends.is_some() && !is_edge_list),
    ];
    match useless.into_iter().find(|&(_, useless)| useless) {
        Some((key, _)) => {
            Err(Problem::unused(key, format!("`{}` is not an edge list, which `{key}` is for", spec.path)))
        }
        None => Ok(()),
    }
}

pub(super) fn in_file(name: &str, problem: Problem) -> Problem {
    Problem { message: format!("`{name}`: {}", problem.message), ..problem }
}

#[expect(clippy::boxed_local, reason = "flaws travel boxed, to keep results small")]
fn locate(name: &str, text: &str, flaw: Box<Flaw>) -> Problem {
    let Flaw { at, problem } = *flaw;
    Problem { message: format!("`{name}`, line {}: {}", line_at(text, at), problem.message), ..problem }
}

/// A setting for a hint, as a scenario and as the `topology` command write it.
fn setting(key: &str, value: impl std::fmt::Display) -> String {
    let value = value.to_string();
    format!("`{key}: {value}` (`--{key} {}`)", value.replace(['[', ']', ' '], ""))
}

/// Resolves XML's entities, which GML uses too. Many writers leave a plain `&` as it is.
fn unescape(text: &str) -> Cow<'_, str> {
    // Most texts are a few digits, for which the library's search costs more than it saves.
    match text.bytes().any(|byte| byte == b'&') {
        true => quick_xml::escape::unescape(text).unwrap_or(text.into()),
        false => text.into(),
    }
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

#[cold]
fn flaw_with_hint<T>(at: usize, message: impl Into<String>, hint: impl Into<String>) -> Parsed<T> {
    Err(Problem::new(message).hint(hint)).at(at)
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
            None => flaw(at, format!("a second node has the id `{}`", draft.ids.quote(node))),
        }
    }

    fn ends<'a>(
        &mut self,
        draft: &mut Draft<'a>,
        source: Option<Cow<'a, str>>,
        target: Option<Cow<'a, str>>,
        at: usize,
    ) -> Parsed<(Met, Met)> {
        match source.zip(target) {
            Some((source, target)) => {
                Ok((self.mention(draft, source, at)?, self.mention(draft, target, at)?))
            }
            None => flaw(at, "this edge needs both a `source` and a `target`"),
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
                flaw(at, format!("an edge ends at `{}`, but no node has that id", draft.ids.quote(node)))
            }
            None => Ok(()),
        }
    }
}
