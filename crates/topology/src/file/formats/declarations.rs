//! Checks that every node is declared exactly once.

use std::borrow::Cow;

use crate::file::{
    builder::GraphBuilder,
    error::{At, Parsed, refuse},
    ids::FileIndex,
};

/// For the formats in which each node is declared once, before or after its edges.
#[derive(Default)]
pub struct Declarations {
    /// By node: where an edge first named it, until it is declared.
    awaited: Vec<Option<usize>>,
}

impl Declarations {
    pub fn declare<'a>(
        &mut self,
        builder: &mut GraphBuilder<'a>,
        id: Cow<'a, str>,
        at: usize,
    ) -> Parsed<FileIndex> {
        let node = self.mention(builder, id, at)?;
        match self.awaited[node as usize].take() {
            Some(_) => Ok(node),
            None => refuse(at, format!("a second node has the id `{}`", builder.ids.quote(node))),
        }
    }

    pub fn ends<'a>(
        &mut self,
        builder: &mut GraphBuilder<'a>,
        source: Option<Cow<'a, str>>,
        target: Option<Cow<'a, str>>,
        at: usize,
    ) -> Parsed<(FileIndex, FileIndex)> {
        match source.zip(target) {
            Some((source, target)) => {
                Ok((self.mention(builder, source, at)?, self.mention(builder, target, at)?))
            }
            None => refuse(at, "this edge needs both a `source` and a `target`"),
        }
    }

    fn mention<'a>(
        &mut self,
        builder: &mut GraphBuilder<'a>,
        id: Cow<'a, str>,
        at: usize,
    ) -> Parsed<FileIndex> {
        let node = builder.node(id).at(at)?;
        if node as usize == self.awaited.len() {
            self.awaited.push(Some(at));
        }
        Ok(node)
    }

    pub fn check(&self, builder: &GraphBuilder) -> Parsed<()> {
        match (0..).zip(&self.awaited).find_map(|(node, at)| Some((node, (*at)?))) {
            Some((node, at)) => {
                refuse(at, format!("an edge ends at `{}`, but no node has that id", builder.ids.quote(node)))
            }
            None => Ok(()),
        }
    }
}
