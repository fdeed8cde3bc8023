//! Node-link JSON, as networkx's `node_link_data` and D3 have it. One node or edge is in memory at a time.

use std::{borrow::Cow, fmt};

use faultgap_settings::Problem;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::{declarations::Declarations, table::whole};
use crate::{
    file::{
        builder::GraphBuilder,
        error::{At, ParseError, Parsed, refuse, refuse_with_hint},
    },
    links::LinkValues,
};

pub(super) fn read(text: &str, builder: &mut GraphBuilder) -> Parsed<()> {
    let standard = without_python_numbers(text);
    let mut reader =
        Reader { builder, declarations: Declarations::default(), nodes: None, has_edges: false, error: None };
    let mut json = serde_json::Deserializer::from_str(&standard);
    if let Err(error) = json.deserialize_map(&mut reader).and_then(|()| json.end()) {
        let at = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        return match reader.error {
            Some(error) => Err(error.problem).at(at),
            None => {
                refuse(at, format!("bad JSON: {}", error.to_string().chars().take(200).collect::<String>()))
            }
        };
    }
    match (reader.nodes, reader.has_edges) {
        (_, false) => refuse_with_hint(
            0,
            "this JSON has no list of `edges` or `links`",
            "write it as networkx's `node_link_data` does",
        ),
        (None, true) => Ok(()),
        (Some(_), true) => reader
            .declarations
            .check(reader.builder)
            .map_err(|error| Box::new(ParseError { at: 0, ..*error })),
    }
}

/// Python's `json` writes `NaN` and `Infinity`, which JSON does not have. They become `null` and text.
fn without_python_numbers(text: &str) -> Cow<'_, str> {
    const WORDS: [(&str, &str); 3] = [("NaN", "null"), ("-Infinity", "\"-inf\""), ("Infinity", "\"inf\"")];
    if !WORDS.iter().any(|(word, _)| text.contains(word)) {
        return text.into();
    }
    let (mut standard, mut in_string) = (String::with_capacity(text.len()), false);
    for piece in text.split_inclusive('"') {
        match in_string {
            true => standard.push_str(piece),
            false => standard.push_str(
                &WORDS.iter().fold(piece.to_owned(), |piece, (word, with)| piece.replace(word, with)),
            ),
        }
        let backslashes = piece.bytes().rev().skip(1).take_while(|&byte| byte == b'\\').count();
        in_string ^= backslashes % 2 == 0;
    }
    standard.into()
}

struct Reader<'a, 'd> {
    builder: &'d mut GraphBuilder<'a>,
    declarations: Declarations,
    /// How many have been read, if there is a list of them.
    nodes: Option<u32>,
    has_edges: bool,
    /// Serde's errors are only text, so the reader's own waits here, and takes its line from serde's.
    error: Option<Box<ParseError>>,
}

type Item = Map<String, Value>;

impl Reader<'_, '_> {
    /// A node without an `id` is known by its place in the list.
    fn node(&mut self, item: &Item) -> Parsed<()> {
        let place = self.nodes.unwrap_or(0);
        self.nodes = Some(place + 1);
        let id = item.get("id").map_or_else(|| place.to_string(), id_of);
        let node = self.declarations.declare(self.builder, id.into(), 0)?;
        let attributes = item.iter().filter(|(name, _)| *name != "id");
        attributes.for_each(|(name, value)| self.builder.attributes.set(node, name, &text_of(value)));
        Ok(())
    }

    fn edge(&mut self, item: &Item) -> Parsed<()> {
        let [source, target] = ["source", "target"].map(|end| item.get(end).map(|id| id_of(id).into()));
        let (ends, mut values) =
            (self.declarations.ends(self.builder, source, target, 0)?, LinkValues::default());
        for (name, value) in item.iter().filter(|(name, _)| !matches!(name.as_str(), "source" | "target")) {
            self.builder
                .edge_attribute(name, &text_of(value), &mut values)
                .map_err(|problem| {
                    let [from, to] = [ends.0, ends.1].map(|end| self.builder.ids.quote(end));
                    Problem { message: format!("from {from} to {to}, {}", problem.message), ..problem }
                })
                .at(0)?;
        }
        self.builder.edge(ends, false, values).at(0)
    }
}

/// Tuples, which JSON holds as lists, read as Python prints them: `(0, 'a')`.
fn id_of(id: &Value) -> String {
    let Value::Array(parts) = id else {
        // To Python, 7.0 and 7 are one node.
        return if id.is_f64() { whole(text_of(id)) } else { text_of(id) }.into_owned();
    };
    let part = |part: &Value| part.as_str().map_or_else(|| id_of(part), |text| format!("'{text}'"));
    format!(
        "({}{})",
        parts.iter().map(part).collect::<Vec<_>>().join(", "),
        if parts.len() == 1 { "," } else { "" }
    )
}

fn text_of(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        other => other.to_string().into(),
    }
}

impl<'de> Visitor<'de> for &mut Reader<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object with `nodes` and `edges`")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
        let mut directed = false;
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "nodes" => map.next_value_seed(List { reader: self, read: Reader::node })?,
                "edges" | "links" => {
                    self.has_edges = true;
                    map.next_value_seed(List { reader: self, read: Reader::edge })?;
                }
                "directed" => directed = map.next_value()?,
                "graph" => {
                    let graph: Value = map.next_value()?;
                    graph
                        .as_object()
                        .into_iter()
                        .flatten()
                        .for_each(|(name, _)| self.builder.graph_attribute(name));
                }
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        if directed {
            self.builder.edges.direct_all();
        }
        Ok(())
    }
}

/// Hands each item of a list to `read`.
struct List<'r, 'a, 'd> {
    reader: &'r mut Reader<'a, 'd>,
    read: fn(&mut Reader<'a, 'd>, &Item) -> Parsed<()>,
}

impl<'de> DeserializeSeed<'de> for List<'_, '_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, list: D) -> Result<(), D::Error> {
        list.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for List<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of objects")
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut items: S) -> Result<(), S::Error> {
        while let Some(item) = items.next_element()? {
            if let Err(error) = (self.read)(self.reader, &item) {
                self.reader.error = Some(error);
                return Err(de::Error::custom("the reader stopped"));
            }
        }
        Ok(())
    }
}
