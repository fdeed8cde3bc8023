//! GML: nested lists of keys and values, such as `graph [ node [ id 0 ] edge [ source 0 target 0 ] ]`.

use std::borrow::Cow;

use super::{declarations::Declarations, unescape};
use crate::{
    file::{
        builder::GraphBuilder,
        error::{At, Parsed, refuse},
        wording::excerpt,
    },
    links::LinkValues,
};

pub(super) fn read<'a>(text: &'a str, builder: &mut GraphBuilder<'a>) -> Parsed<()> {
    let mut reader = Reader {
        text,
        at: 0,
        open: Vec::new(),
        declarations: Declarations::default(),
        attributes: Vec::new(),
    };
    let mut found = false;
    while let Some(pair) = reader.pair()? {
        match pair.value {
            None if pair.is("graph") && found => {
                return refuse(pair.at, "a second graph starts here; a file holds one");
            }
            None if pair.is("graph") => {
                found = true;
                reader.graph(builder)?;
            }
            None => reader.skip_list()?,
            Some(_) => {}
        }
    }
    if found { reader.declarations.check(builder) } else { refuse(0, "there is no `graph [ ... ]`") }
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    /// Where each unfinished list starts.
    open: Vec<usize>,
    declarations: Declarations,
    /// Those of the current node, whose id may come last.
    attributes: Vec<(&'a str, &'a str)>,
}

struct Pair<'a> {
    at: usize,
    key: &'a str,
    /// `None` where a list opens.
    value: Option<&'a str>,
}

impl Pair<'_> {
    fn is(&self, key: &str) -> bool {
        self.key.eq_ignore_ascii_case(key)
    }
}

impl<'a> Reader<'a> {
    fn graph(&mut self, builder: &mut GraphBuilder<'a>) -> Parsed<()> {
        // `directed` may follow the edges.
        let mut directed = false;
        while let Some(pair) = self.pair()? {
            match pair.value {
                None if pair.is("node") => self.node(builder, pair.at)?,
                None if pair.is("edge") => self.edge(builder, pair.at)?,
                None => self.skip_list()?,
                Some(value) if pair.is("directed") => {
                    directed = value == "1" || value.eq_ignore_ascii_case("true")
                }
                Some(_) => builder.graph_attribute(pair.key),
            }
        }
        if directed {
            builder.edges.direct_all();
        }
        Ok(())
    }

    fn node(&mut self, builder: &mut GraphBuilder<'a>, at: usize) -> Parsed<()> {
        let mut id = None;
        self.attributes.clear();
        while let Some(pair) = self.pair()? {
            match pair.value {
                Some(value) if pair.is("id") => set_once(&mut id, value, &pair)?,
                Some(value) => self.attributes.push((pair.key, value)),
                None if pair.is("graphics") => {
                    while let Some(pair) = self.pair()? {
                        match pair.value {
                            Some(value) => self.attributes.push((pair.key, value)),
                            None => self.skip_list()?,
                        }
                    }
                }
                None => self.skip_list()?,
            }
        }
        let Some(id) = id else { return refuse(at, "this node has no `id`") };
        let node = self.declarations.declare(builder, id, at)?;
        self.attributes.iter().for_each(|(key, value)| builder.attributes.set(node, key, &unescape(value)));
        Ok(())
    }

    fn edge(&mut self, builder: &mut GraphBuilder<'a>, at: usize) -> Parsed<()> {
        let (mut source, mut target, mut values) = (None, None, LinkValues::default());
        while let Some(pair) = self.pair()? {
            match pair.value {
                Some(value) if pair.is("source") => set_once(&mut source, value, &pair)?,
                Some(value) if pair.is("target") => set_once(&mut target, value, &pair)?,
                Some(value) => builder.edge_attribute(pair.key, &unescape(value), &mut values).at(pair.at)?,
                None => self.skip_list()?,
            }
        }
        let ends = self.declarations.ends(builder, source, target, at)?;
        builder.edge(ends, false, values).at(at)
    }

    fn skip_list(&mut self) -> Parsed<()> {
        let depth = self.open.len();
        while self.open.len() >= depth {
            self.pair()?;
        }
        Ok(())
    }

    /// The next key and value, or `None` at the end of a list or of the file.
    fn pair(&mut self) -> Parsed<Option<Pair<'a>>> {
        let first = self.peek();
        let at = self.at;
        match first {
            None => return self.open.last().map_or(Ok(None), |&at| refuse(at, "this `[` is never closed")),
            Some(b']') if self.open.pop().is_some() => {
                self.at += 1;
                return Ok(None);
            }
            Some(b'A'..=b'Z' | b'a'..=b'z' | b'_' | 0x80..) => {}
            Some(_) => {
                let rest = self.text[at..].lines().next().unwrap_or_default();
                return refuse(at, format!("expected a key, found `{}`", excerpt(rest)));
            }
        }
        let key = self.word();
        let value = match self.peek() {
            None | Some(b']') => return refuse(at, format!("`{}` has no value", excerpt(key))),
            Some(b'[') => {
                self.open.push(self.at);
                self.at += 1;
                None
            }
            Some(b'"') => {
                let Some((string, _)) = self.text[self.at + 1..].split_once('"') else {
                    return refuse(self.at, "this quotation is never closed");
                };
                self.at += string.len() + 2;
                Some(string)
            }
            Some(_) => Some(self.word()),
        };
        Ok(Some(Pair { at, key, value }))
    }

    /// Moves past blanks and comments.
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                b'#' => drop(self.until(|byte| byte == b'\n' || byte == b'\r')),
                byte if byte <= b' ' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    fn word(&mut self) -> &'a str {
        self.until(|byte| byte <= b' ' || matches!(byte, b'[' | b']' | b'"'))
    }

    fn until(&mut self, stop: impl Fn(u8) -> bool) -> &'a str {
        let rest = &self.text[self.at..];
        let taken = &rest[..rest.bytes().position(stop).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }
}

fn set_once<'a>(slot: &mut Option<Cow<'a, str>>, value: &'a str, pair: &Pair) -> Parsed<()> {
    match slot.replace(unescape(value)) {
        None => Ok(()),
        Some(_) => refuse(pair.at, format!("`{}` is given twice", pair.key)),
    }
}
