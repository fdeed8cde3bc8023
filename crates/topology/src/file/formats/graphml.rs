//! GraphML, streamed through `quick-xml`. Nested graphs are flattened.

use std::{borrow::Cow, error::Error};

use foldhash::HashMap;
use quick_xml::{
    XmlVersion,
    events::{BytesStart, Event, attributes::Attributes},
};

use super::{declarations::Declarations, recognize::unsupported_format, unescape};
use crate::{
    file::{
        builder::GraphBuilder,
        error::{At, Parsed, refuse},
        ids::FileIndex,
        wording::excerpt,
    },
    links::LinkValues,
};

pub(super) fn read<'a>(text: &'a str, builder: &mut GraphBuilder<'a>) -> Parsed<()> {
    let mut xml = quick_xml::Reader::from_str(text);
    xml.config_mut().trim_text_start = true;
    xml.config_mut().allow_dangling_amp = true;
    let (keys, node_defaults, usual, declarations) = Default::default();
    let mut reader = Reader {
        text,
        xml,
        builder,
        keys,
        node_defaults,
        usual,
        declarations,
        open: Vec::new(),
        found: false,
    };
    loop {
        match reader.xml.read_event().or_else(|error| reader.malformed(error))? {
            Event::Start(tag) => reader.start(&tag, false)?,
            Event::Empty(tag) => reader.start(&tag, true)?,
            Event::End(_) => reader.end()?,
            Event::Eof => break,
            _ => {}
        }
    }
    match reader.open.last() {
        Some(&(at, _)) => refuse(at, "this element is never closed"),
        None if !reader.found => refuse(0, "there is no `<graphml>` with a `<graph>` in it"),
        None => reader.declarations.check(reader.builder),
    }
}

struct Reader<'a, 'd> {
    text: &'a str,
    xml: quick_xml::Reader<&'a [u8]>,
    builder: &'d mut GraphBuilder<'a>,
    /// Attribute names by key, for nodes and for edges.
    keys: [HashMap<Cow<'a, str>, Cow<'a, str>>; 2],
    node_defaults: Vec<(Cow<'a, str>, String)>,
    /// The edges' defaults.
    usual: LinkValues,
    declarations: Declarations,
    /// Unfinished elements, and where they start.
    open: Vec<(usize, Element<'a>)>,
    found: bool,
}

enum Element<'a> {
    Root,
    Key { id: Cow<'a, str> },
    Graph { directed: bool },
    Node(FileIndex),
    Edge { ends: (FileIndex, FileIndex), directed: bool, values: LinkValues },
    Other,
}

impl<'a> Reader<'a, '_> {
    fn start(&mut self, tag: &BytesStart, empty: bool) -> Parsed<()> {
        // The tag as a slice of the file, so that ids can be borrowed from it.
        let end = self.xml.buffer_position() as usize - if empty { "/>".len() } else { ">".len() };
        let at = end - tag.len();
        let Some(source) = self.text.get(at..end) else { return refuse(at, "this tag is malformed") };
        let attributes = Attributes::new(source, tag.name().into_inner().len());
        let parent = self.open.last().map(|(_, element)| element);
        let element = match (parent, tag.local_name().into_inner()) {
            (None, "graphml") => Element::Root,
            (None, "gexf") => return unsupported_format("a GEXF file"),
            (None, other) => {
                return refuse(at, format!("expected `<graphml>`, found `<{}>`", excerpt(other)));
            }
            (Some(Element::Root), "key") => self.key(attributes, at)?,
            (Some(Element::Root), "graph") if self.found => {
                return refuse(at, "a second graph starts here; a file holds one");
            }
            (Some(Element::Root | Element::Node(_) | Element::Edge { .. }), "graph") => {
                self.found = true;
                let [default] = pick(attributes, ["edgedefault"], at)?;
                Element::Graph { directed: default.is_some_and(|default| default == "directed") }
            }
            (Some(Element::Graph { .. }), "node") => match pick(attributes, ["id"], at)? {
                [Some(id)] => {
                    let node = self.declarations.declare(self.builder, id, at)?;
                    self.node_defaults
                        .iter()
                        .for_each(|(name, value)| self.builder.attributes.set(node, name, value));
                    Element::Node(node)
                }
                [None] => return refuse(at, "this node has no `id`"),
            },
            (Some(&Element::Graph { directed }), "edge") => {
                let [source, target, own] = pick(attributes, ["source", "target", "directed"], at)?;
                let ends = self.declarations.ends(self.builder, source, target, at)?;
                let directed = own.map_or(directed, |own| own == "true" || own == "1");
                Element::Edge { ends, directed, values: self.usual }
            }
            (Some(Element::Graph { .. }), "hyperedge") => return refuse(at, "a hyperedge cannot be a link"),
            (Some(Element::Root | Element::Node(_) | Element::Edge { .. }), name @ ("node" | "edge")) => {
                return refuse(at, format!("this {name} is not directly inside a `<graph>`"));
            }
            (_, "data" | "default") if !empty => return self.data(tag, attributes, at),
            _ => Element::Other,
        };
        self.open.push((at, element));
        if empty { self.end() } else { Ok(()) }
    }

    fn end(&mut self) -> Parsed<()> {
        match self.open.pop() {
            Some((at, Element::Edge { ends, directed, values })) => {
                self.builder.edge(ends, directed, values).at(at)
            }
            _ => Ok(()),
        }
    }

    fn key(&mut self, attributes: Attributes<'a>, at: usize) -> Parsed<Element<'a>> {
        let [id, name, scope] = pick(attributes, ["id", "attr.name", "for"], at)?;
        let Some(id) = id else { return refuse(at, "this key has no `id`") };
        let name = name.unwrap_or_else(|| id.clone());
        let applies_to = |kind| scope.as_deref().is_none_or(|scope| scope == kind || scope == "all");
        if scope.as_deref() == Some("graph") {
            self.builder.graph_attribute(&name);
        }
        for (keys, kind) in self.keys.iter_mut().zip(["node", "edge"]) {
            keys.extend(applies_to(kind).then(|| (id.clone(), name.clone())));
        }
        Ok(Element::Key { id })
    }

    fn data(&mut self, tag: &BytesStart, attributes: Attributes<'a>, at: usize) -> Parsed<()> {
        let content = self.xml.read_text(tag.name()).or_else(|error| self.malformed(error))?;
        let content =
            || match content.trim().strip_prefix("<![CDATA[").and_then(|rest| rest.strip_suffix("]]>")) {
                Some(literal) => Cow::Borrowed(literal),
                None => unescape(content.trim()),
            };
        let key = pick(attributes, ["key"], at).map(|[key]| key.unwrap_or_default())?;
        let [node_keys, edge_keys] = &self.keys;
        match self.open.last_mut() {
            Some((_, Element::Key { id })) => {
                self.node_defaults
                    .extend(node_keys.get(id).map(|name| (name.clone(), content().into_owned())));
                if let Some(name) = edge_keys.get(id) {
                    self.builder.edge_attribute(name, &content(), &mut self.usual).at(at)?;
                }
            }
            Some((_, Element::Edge { values, .. })) => {
                if let Some(name) = edge_keys.get(&key) {
                    self.builder.edge_attribute(name, &content(), values).at(at)?;
                }
            }
            Some((_, Element::Node(node))) => {
                if let Some(name) = node_keys.get(&key) {
                    self.builder.attributes.set(*node, name, &content());
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn malformed<T>(&self, error: quick_xml::Error) -> Parsed<T> {
        let at = match self.xml.error_position() {
            0 => self.xml.buffer_position(),
            at => at,
        };
        let cause = error.source().map_or_else(|| error.to_string(), ToString::to_string);
        refuse(at as usize, format!("bad XML: {}", cause.chars().take(200).collect::<String>()))
    }
}

/// The values of the attributes with these names.
fn pick<'a, const N: usize>(
    mut attributes: Attributes<'a>,
    names: [&str; N],
    at: usize,
) -> Parsed<[Option<Cow<'a, str>>; N]> {
    let mut values = [const { None }; N];
    // The library's check for repeats allocates for every tag, so only the wanted names are checked, here.
    for attribute in attributes.with_checks(false) {
        let attribute =
            attribute.or_else(|error| refuse(at, format!("bad attribute in this tag: {error}")))?;
        if let Some(index) = names.iter().position(|&name| name == attribute.key.into_inner()) {
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).unwrap_or(attribute.value);
            if values[index].replace(value).is_some() {
                return refuse(at, format!("`{}` is given twice", names[index]));
            }
        }
    }
    Ok(values)
}
