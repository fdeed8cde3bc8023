//! One reader for each format, and what they share.

mod dot;
mod edge_list;
mod gml;
mod graphml;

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
    let outcome = format.map_or_else(|| recognize(name, text), Ok).and_then(|format| match format {
        Format::Gml => gml::read(text, &mut draft),
        Format::Graphml => graphml::read(text, &mut draft),
        Format::Dot => dot::read(text, &mut draft),
        Format::EdgeList => edge_list::read(text, &mut draft),
    });
    let located = |place: String, problem: Problem| Problem {
        message: format!("{place}: {}", problem.message),
        ..problem
    };
    outcome.map_err(|flaw| located(format!("`{name}`, line {}", line_at(text, flaw.at)), flaw.problem))?;
    draft.finish().map_err(|problem| located(format!("`{name}`"), problem))
}

/// Goes by the first words, and by the name's ending where they say nothing.
fn recognize(name: &str, text: &str) -> Parsed<Format> {
    let unread = |what: &str| {
        Err(Problem::new(format!("this is {what}"))
            .hint("save the graph as GML, GraphML, DOT or an edge list, in UTF-8 and not compressed"))
        .at(0)
    };
    if text.bytes().take(1024).any(|byte| byte == 0) {
        return unread("not a text file");
    }
    let lines = text
        .split(['\n', '\r'])
        .map(str::trim)
        .filter(|line| !line.starts_with('#') && !line.starts_with("//"));
    let start: String =
        lines.flat_map(|line| line.chars().chain([' '])).skip_while(|&c| c == ' ').take(200).collect();
    let start = start.to_lowercase();
    let (word, rest) = start.split_at(start.find(|c: char| !c.is_alphabetic()).unwrap_or(start.len()));
    let ending = name.rsplit('.').next().unwrap_or_default().to_lowercase();
    Ok(match (word, rest.trim_start().as_bytes(), ending.as_str()) {
        ("", [b'<', ..], _) => Format::Graphml,
        ("", [b'/', b'*', ..], _) | (.., "dot" | "gv" | "xdot") => Format::Dot,
        ("graph", [b'[', ..], _) | ("creator", [b'"', ..], _) | (.., "gml") => Format::Gml,
        ("graph" | "digraph" | "strict", ..) if rest.contains('{') => Format::Dot,
        (.., "graphml") => Format::Graphml,
        ("", [b'{' | b'[', ..], _) => return unread("JSON, or something like it"),
        ("", [b'*', ..], _) => return unread("a Pajek file, or something like it"),
        _ => Format::EdgeList,
    })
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
                flaw(at, format!("an edge ends at `{}`, but no node has that id", excerpt(&draft.id(node))))
            }
            None => Ok(()),
        }
    }
}
