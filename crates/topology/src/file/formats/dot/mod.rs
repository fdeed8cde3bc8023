//! Graphviz's DOT, read in one pass with no syntax tree.

mod edges;
mod tokens;

use std::{borrow::Cow, collections::BTreeSet, ops::Range};

use faultgap_settings::Problem;
use foldhash::HashMap;

use self::{
    edges::{EdgeAttributes, EdgeIndex, Statement},
    tokens::{Token, Tokens},
};
use crate::file::{
    builder::GraphBuilder,
    error::{At, Parsed, refuse},
    ids::FileIndex,
    wording::excerpt,
};

const DEEPEST: usize = 64;

pub(super) fn read<'a>(text: &'a str, builder: &mut GraphBuilder<'a>) -> Parsed<()> {
    let (named, listed, chain, edges) = Default::default();
    let subgraphs = vec![Subgraph::default()];
    let mut reader =
        Reader { tokens: Tokens::new(text)?, builder, subgraphs, named, open: vec![0], listed, chain, edges };
    reader.edges.strict = reader.keyword("strict")?;
    if !reader.keyword("graph")? && !reader.keyword("digraph")? {
        return reader.expected("`graph` or `digraph`");
    }
    reader.id()?;
    reader.block()?;
    reader.sign(';')?;
    match reader.tokens.current {
        Token::End => Ok(()),
        _ => reader.expected("the file to end after its one graph"),
    }
}

struct Reader<'a, 'd> {
    tokens: Tokens<'a>,
    builder: &'d mut GraphBuilder<'a>,
    /// The first is the whole graph, whose members are not kept.
    subgraphs: Vec<Subgraph<'a>>,
    /// Subgraphs by parent and name, since one may be opened again.
    named: HashMap<(usize, Cow<'a, str>), usize>,
    open: Vec<usize>,
    /// The nodes and the operands of the unfinished statements.
    listed: Vec<FileIndex>,
    chain: Vec<Operand>,
    edges: EdgeIndex<'a>,
}

#[derive(Default)]
struct Subgraph<'a> {
    members: BTreeSet<FileIndex>,
    /// Set here by `edge [...]` and `node [...]`. They go over those of the enclosing subgraphs.
    edge_defaults: EdgeAttributes,
    node_defaults: HashMap<Cow<'a, str>, Cow<'a, str>>,
}

/// What stands on one side of `--`.
enum Operand {
    Listed(Range<usize>),
    Subgraph(usize),
}

impl<'a> Reader<'a, '_> {
    fn block(&mut self) -> Parsed<()> {
        let at = self.tokens.at;
        if !self.sign('{')? {
            return self.expected("`{`");
        }
        while !self.sign('}')? {
            match self.tokens.current {
                Token::End => return refuse(at, "this `{` is never closed"),
                Token::Sign(';') => drop(self.tokens.take()?),
                _ => self.statement()?,
            }
        }
        Ok(())
    }

    fn statement(&mut self) -> Parsed<()> {
        let (at, scope) = (self.tokens.at, self.scope());
        if self.keyword("edge")? {
            let (settings, _) = self.edge_attributes()?;
            self.subgraphs[scope].edge_defaults = settings.over(self.subgraphs[scope].edge_defaults);
            return Ok(());
        }
        let for_nodes = self.keyword("node")?;
        if for_nodes || self.keyword("graph")? {
            return match self.tokens.current {
                Token::Sign('[') => self.attributes(|reader, name, value| {
                    match for_nodes {
                        true => drop(reader.subgraphs[scope].node_defaults.insert(name, value)),
                        false => reader.builder.graph_attribute(&name),
                    }
                    Ok(())
                }),
                _ => self.expected("`[` after a keyword"),
            };
        }
        let (first_listed, first_operand) = (self.listed.len(), self.chain.len());
        let first_id = self.node_id()?;
        if let Some(name) = &first_id
            && self.sign('=')?
        {
            self.builder.graph_attribute(name);
            return self.required_id().map(drop);
        }
        self.operand(first_id)?;
        let mut any_directed = false;
        while let Token::Edge { directed } = self.tokens.current {
            any_directed |= directed;
            self.tokens.take()?;
            let id = self.node_id()?;
            self.operand(id)?;
        }
        if self.chain.len() > first_operand + 1 {
            let (settings, key) = self.edge_attributes()?;
            self.join(first_operand, any_directed, settings, key).at(at)?;
        } else {
            self.attributes(|reader, name, value| {
                let nodes = &reader.listed[first_listed..];
                nodes.iter().for_each(|&node| set_attribute(reader.builder, node, &name, &value));
                Ok(())
            })?;
        }
        self.listed.truncate(first_listed);
        self.chain.truncate(first_operand);
        Ok(())
    }

    /// A subgraph, or nodes with commas between them, of which the first has been read.
    fn operand(&mut self, first_id: Option<Cow<'a, str>>) -> Parsed<()> {
        let Some(mut id) = first_id else { return self.subgraph() };
        let first = self.listed.len();
        loop {
            let new = self.builder.ids.count;
            let node = self.builder.node(id).at(self.tokens.at)?;
            if node == new {
                let defaults = self.open.iter().flat_map(|&open| &self.subgraphs[open].node_defaults);
                defaults.for_each(|(name, value)| set_attribute(self.builder, node, name, value));
            }
            self.listed.push(node);
            for &subgraph in &self.open[1..] {
                self.subgraphs[subgraph].members.insert(node);
            }
            while self.sign(':')? {
                self.required_id()?;
            }
            if !self.sign(',')? {
                break;
            }
            id = self.required_id()?;
        }
        self.chain.push(Operand::Listed(first..self.listed.len()));
        Ok(())
    }

    fn subgraph(&mut self) -> Parsed<()> {
        let name = match self.keyword("subgraph")? {
            true => self.id()?,
            false if self.tokens.current == Token::Sign('{') => None,
            false => return self.expected("a node or a subgraph"),
        };
        if self.open.len() > DEEPEST {
            return refuse(self.tokens.at, format!("subgraphs nest more than {DEEPEST} deep"));
        }
        let (parent, new) = (self.scope(), self.subgraphs.len());
        let index = name.map_or(new, |name| *self.named.entry((parent, name)).or_insert(new));
        if index == new {
            self.subgraphs.push(Subgraph::default());
        }
        self.open.push(index);
        self.block()?;
        self.open.pop();
        self.chain.push(Operand::Subgraph(index));
        Ok(())
    }

    /// Adds an edge from each node of an operand to each node of the next.
    fn join(
        &mut self,
        first_operand: usize,
        directed: bool,
        settings: EdgeAttributes,
        key: Option<Cow<'a, str>>,
    ) -> Result<(), Problem> {
        let defaults = self.open.iter().map(|&open| self.subgraphs[open].edge_defaults);
        let defaults = defaults.fold(EdgeAttributes::default(), |outer, inner| inner.over(outer));
        let statement = Statement { directed, defaults, settings, key };
        let nodes = |operand: &Operand| match *operand {
            Operand::Listed(ref range) => (&self.listed[range.clone()], &self.subgraphs[0].members),
            Operand::Subgraph(index) => (&[][..], &self.subgraphs[index].members),
        };
        for pair in self.chain[first_operand..].windows(2) {
            let [from, to] = [&pair[0], &pair[1]].map(nodes);
            let [from_count, to_count] =
                [from, to].map(|(listed, members)| (listed.len() + members.len()) as u64);
            self.builder.expect_edges(from_count.saturating_mul(to_count))?;
            for &a in from.0.iter().chain(from.1).take_while(|_| to_count > 0) {
                to.0.iter()
                    .chain(to.1)
                    .try_for_each(|&b| self.edges.add(self.builder, (a, b), &statement))?;
            }
        }
        Ok(())
    }

    /// What the attributes set, and the edge's `key`.
    #[inline]
    fn edge_attributes(&mut self) -> Parsed<(EdgeAttributes, Option<Cow<'a, str>>)> {
        let (mut settings, mut key) = (EdgeAttributes::default(), None);
        self.attributes(|reader, name, value| {
            if name == "key" {
                key = Some(value);
            } else if let Some(meaning) = reader.builder.wanted.named(&name)? {
                settings.set(meaning.quantity, reader.builder.wanted.parse(meaning, &value)?);
            }
            Ok(())
        })?;
        Ok((settings, key))
    }

    /// Any number of `[name = value, ...]`.
    fn attributes(
        &mut self,
        mut each: impl FnMut(&mut Self, Cow<'a, str>, Cow<'a, str>) -> Result<(), Problem>,
    ) -> Parsed<()> {
        while self.sign('[')? {
            while !self.sign(']')? {
                let at = self.tokens.at;
                let Some(name) = self.id()? else { return self.expected("an attribute or `]`") };
                if self.sign('=')? {
                    let value = self.required_id()?;
                    each(self, name, value).at(at)?;
                } else if name.starts_with(|c: char| c.is_ascii_digit()) {
                    return refuse(at, "a comma splits this number; write decimals with a point");
                }
                if !self.sign(',')? {
                    self.sign(';')?;
                }
            }
        }
        Ok(())
    }

    fn scope(&self) -> usize {
        self.open[self.open.len() - 1]
    }

    fn node_id(&mut self) -> Parsed<Option<Cow<'a, str>>> {
        if self.at_keyword("subgraph") { Ok(None) } else { self.id() }
    }

    fn id(&mut self) -> Parsed<Option<Cow<'a, str>>> {
        if !matches!(self.tokens.current, Token::Word(_) | Token::Quoted(_)) {
            return Ok(None);
        }
        Ok(match self.tokens.take()? {
            Token::Word(word) => Some(word.into()),
            Token::Quoted(text) => Some(text),
            _ => None,
        })
    }

    fn required_id(&mut self) -> Parsed<Cow<'a, str>> {
        self.id()?.map_or_else(|| self.expected("a name or a value"), Ok)
    }

    fn at_keyword(&self, keyword: &str) -> bool {
        matches!(self.tokens.current, Token::Word(word) if word.eq_ignore_ascii_case(keyword))
    }

    fn keyword(&mut self, keyword: &str) -> Parsed<bool> {
        self.take_if(self.at_keyword(keyword))
    }

    fn sign(&mut self, sign: char) -> Parsed<bool> {
        self.take_if(matches!(self.tokens.current, Token::Sign(found) if found == sign))
    }

    fn take_if(&mut self, wanted: bool) -> Parsed<bool> {
        if wanted { self.tokens.take().map(|_| true) } else { Ok(false) }
    }

    fn expected<T>(&self, what: &str) -> Parsed<T> {
        let found = match self.tokens.current {
            Token::End => "the end of the file".to_owned(),
            _ => format!("`{}`", excerpt(self.tokens.spelling())),
        };
        refuse(self.tokens.at, format!("expected {what}, found {found}"))
    }
}

fn set_attribute(builder: &mut GraphBuilder, node: FileIndex, name: &str, value: &str) {
    // `\N` stands for the node's id, which is what it would be labelled with anyway.
    if value != "\\N" {
        builder.attributes.set(node, name, value);
    }
}
