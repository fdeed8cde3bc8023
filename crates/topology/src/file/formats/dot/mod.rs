//! Graphviz's DOT, read in one pass with no syntax tree.

mod tokens;

use std::{borrow::Cow, collections::BTreeSet, ops::Range};

use faultgap_settings::Problem;
use foldhash::HashMap;

use self::tokens::{Token, Tokens};
use super::{At, Parsed, flaw};
use crate::file::{
    draft::{Draft, Met},
    excerpt,
    values::Values,
};

const DEEPEST: usize = 64;

pub(super) fn read<'a>(text: &'a str, draft: &mut Draft<'a>) -> Parsed<()> {
    let (named, listed, chain) = Default::default();
    let subgraphs = vec![Subgraph::default()];
    let mut reader =
        Reader { tokens: Tokens::new(text)?, draft, subgraphs, named, open: vec![0], listed, chain };
    reader.keyword("strict")?;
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
    draft: &'d mut Draft<'a>,
    /// The first is the whole graph, whose members are not kept.
    subgraphs: Vec<Subgraph>,
    /// Subgraphs by parent and name, since one may be opened again.
    named: HashMap<(usize, Cow<'a, str>), usize>,
    open: Vec<usize>,
    /// The nodes and the operands of the unfinished statements.
    listed: Vec<Met>,
    chain: Vec<Operand>,
}

#[derive(Default)]
struct Subgraph {
    members: BTreeSet<Met>,
    /// Set by `edge [...]`.
    usual: Values,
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
                Token::End => return flaw(at, "this `{` is never closed"),
                Token::Sign(';') => drop(self.tokens.take()?),
                _ => self.statement()?,
            }
        }
        Ok(())
    }

    fn statement(&mut self) -> Parsed<()> {
        let (at, scope) = (self.tokens.at, self.scope());
        if self.keyword("edge")? {
            self.subgraphs[scope].usual = self.edge_attributes()?;
            return Ok(());
        }
        if self.keyword("node")? || self.keyword("graph")? {
            return match self.tokens.current {
                Token::Sign('[') => self.attributes(|_, _, _| Ok(())),
                _ => self.expected("`[` after a keyword"),
            };
        }
        let (first_listed, first_operand) = (self.listed.len(), self.chain.len());
        let first_id = self.node_id()?;
        if first_id.is_some() && self.sign('=')? {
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
            let values = self.edge_attributes()?;
            self.join(first_operand, any_directed, values).at(at)?;
        } else {
            self.attributes(|reader, name, value| {
                // `\N` stands for the node's id. What several nodes share is no label or place.
                if let [node] = reader.listed[first_listed..]
                    && value != "\\N"
                {
                    reader.draft.node_attribute(node, name, value);
                }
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
            let node = self.draft.node(id).at(self.tokens.at)?;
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
            return flaw(self.tokens.at, format!("subgraphs nest more than {DEEPEST} deep"));
        }
        let (parent, new) = (self.scope(), self.subgraphs.len());
        let index = name.map_or(new, |name| *self.named.entry((parent, name)).or_insert(new));
        if index == new {
            self.subgraphs.push(Subgraph { members: BTreeSet::new(), usual: self.subgraphs[parent].usual });
        }
        self.open.push(index);
        self.block()?;
        self.open.pop();
        self.chain.push(Operand::Subgraph(index));
        Ok(())
    }

    /// Adds an edge from each node of an operand to each node of the next.
    fn join(&mut self, first_operand: usize, directed: bool, values: Values) -> Result<(), Problem> {
        let nodes = |operand: &Operand| match *operand {
            Operand::Listed(ref range) => (&self.listed[range.clone()], &self.subgraphs[0].members),
            Operand::Subgraph(index) => (&[][..], &self.subgraphs[index].members),
        };
        for pair in self.chain[first_operand..].windows(2) {
            let [from, to] = [&pair[0], &pair[1]].map(nodes);
            let [from_count, to_count] =
                [from, to].map(|(listed, members)| (listed.len() + members.len()) as u64);
            self.draft.expect_edges(from_count.saturating_mul(to_count))?;
            for &a in from.0.iter().chain(from.1).take_while(|_| to_count > 0) {
                to.0.iter().chain(to.1).try_for_each(|&b| self.draft.edge((a, b), directed, values))?;
            }
        }
        Ok(())
    }

    fn edge_attributes(&mut self) -> Parsed<Values> {
        let mut values = self.subgraphs[self.scope()].usual;
        self.attributes(|reader, name, value| {
            reader.draft.wanted.named(name).map_or(Ok(()), |meaning| meaning.store(value, &mut values))
        })?;
        Ok(values)
    }

    /// Any number of `[name = value, ...]`.
    fn attributes(
        &mut self,
        mut each: impl FnMut(&mut Self, &str, &str) -> Result<(), Problem>,
    ) -> Parsed<()> {
        while self.sign('[')? {
            while !self.sign(']')? {
                let at = self.tokens.at;
                let Some(name) = self.id()? else { return self.expected("an attribute or `]`") };
                if self.sign('=')? {
                    let value = self.required_id()?;
                    each(self, &name, &value).at(at)?;
                } else if name.starts_with(|c: char| c.is_ascii_digit()) {
                    return flaw(at, "a comma splits this number; write decimals with a point");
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
        flaw(self.tokens.at, format!("expected {what}, found {found}"))
    }
}
