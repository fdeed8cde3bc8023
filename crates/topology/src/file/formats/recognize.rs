//! Which format a file is in, by its first words and its name. Formats that are not read are refused by name.

use super::table::{Rows, matrix};
use crate::{
    FileSpec, Format, LatencyFrom,
    file::error::{Parsed, refuse_with_hint, setting},
};

/// How many rows are searched for a mark.
const OPENING_ROWS: usize = 50;

/// How a row starts in formats that would otherwise pass for edge lists. In lower case, with single spaces, and
/// with `9` for a number.
const MARKS: [(&str, &[&str]); 13] = [
    ("a Pajek file", &["*vertices", "*network", "*edges", "*arcs"]),
    (
        "a DIMACS file",
        &["p edge 9 9", "p edges 9 9", "p col 9 9", "p sp 9 9", "p max 9 9", "p min 9 9", "p tw 9 9"],
    ),
    ("a BRITE file", &["topology: (", "nodes: (", "edges: ("]),
    (
        "a file in sections, as REPETITA's and SteinLib's are",
        &["nodes 9\n", "edges 9\n", "[nodes]\n", "[links]\n", "router\n"],
    ),
    ("a Rocketfuel `.cch` map", &["9 @"]),
    ("a GDF file", &["nodedef>"]),
    ("a LEMON file", &["@nodes", "@arcs", "@edges"]),
    ("a LEDA file", &["leda.graph"]),
    ("a UCINET DL file", &["dl\n", "dl n=", "dl n ="]),
    ("an SNDlib file", &["?sndlib", "nodes (\n"]),
    ("a GT-ITM file", &["graph (#nodes"]),
    ("YAML", &["---\n", "nodes:", "edges:", "links:"]),
    ("the output of `ping`", &["9 bytes from "]),
];

const ENDINGS: [(&str, &[&str]); 6] = [
    ("a Trivial Graph Format file", &["tgf"]),
    ("a METIS file", &["metis"]),
    ("an LGL file", &["lgl"]),
    ("a Cytoscape SIF file", &["sif"]),
    ("a graph6 file", &["g6", "s6"]),
    ("a Tulip file", &["tlp"]),
];

pub(super) fn unsupported_format<T>(what: &str) -> Parsed<T> {
    let hint =
        "save the graph as an edge list, GML, GraphML, DOT or node-link JSON, in UTF-8 and not compressed";
    refuse_with_hint(0, format!("this is {what}"), hint)
}

pub(super) fn recognize(spec: &FileSpec, rows: Rows) -> Parsed<Format> {
    if rows.text.bytes().take(1024).any(|byte| byte == 0) {
        return unsupported_format("not a text file");
    }
    let lines =
        rows.map(|row| row.text.trim()).filter(|line| !line.starts_with('#') && !line.starts_with("//"));
    let start: String = lines.flat_map(|line| line.chars().chain([' '])).take(200).collect();
    let start = start.to_lowercase();
    let (word, rest) = start.split_at(start.find(|c: char| !c.is_alphabetic()).unwrap_or(start.len()));
    let ending = spec.path.rsplit('.').next().unwrap_or_default().to_lowercase();
    Ok(match (word, rest.trim_start().as_bytes(), ending.as_str()) {
        ("", [b'<', ..], _) => Format::Graphml,
        ("", [b'/', b'*', ..], _) | (.., "dot" | "gv" | "xdot") => Format::Dot,
        ("graph", [b'[', ..], _) | ("creator", [b'"', ..], _) | (.., "gml") => Format::Gml,
        ("graph" | "digraph" | "strict", ..) if rest.contains('{') => Format::Dot,
        (.., "graphml") => Format::Graphml,
        ("", [b'{', ..], _) => Format::NodeLink,
        _ if start.trim_start_matches(['%', ' ']).starts_with("matrixmarket") => Format::MatrixMarket,
        (.., "adjlist") => Format::AdjacencyList,
        _ => match (foreign_format(rows, &ending), word, rest.as_bytes()) {
            (Some(what), ..) if spec.ends.is_none() => return unsupported_format(what),
            (_, "", [b'[', ..]) => return unsupported_format("a list in JSON, or something like it"),
            _ => kind_of_table(spec, rows)?,
        },
    })
}

fn foreign_format(rows: Rows, ending: &str) -> Option<&'static str> {
    let outline = |row: &str| {
        let words = row.split_whitespace().take(4).map(|word| word.parse::<u64>().map_or(word, |_| "9"));
        words.collect::<Vec<_>>().join(" ").to_lowercase() + "\n"
    };
    // DIMACS comments start with `c`.
    let opening = rows.uncommented().filter(|row| !row.text.starts_with("c ")).take(OPENING_ROWS);
    let marked = opening.map(|row| outline(row.text)).find_map(|outline| {
        MARKS.iter().find(|(_, marks)| marks.iter().any(|mark| outline.starts_with(mark)))
    });
    if rows.take(1).any(|row| row.text.starts_with("% bip ")) {
        return Some("a bipartite KONECT file, whose two columns give the same numbers to different nodes");
    }
    let named = || ENDINGS.iter().find(|(_, endings)| endings.contains(&ending));
    marked.or_else(named).map(|&(what, _)| what).or(is_trivial_graph_format(rows).then_some(ENDINGS[0].0))
}

/// Nodes numbered from 1, and then a lone `#`.
fn is_trivial_graph_format(mut rows: Rows) -> bool {
    let is_node = |(number, row): &(usize, _)| super::table::Row::first_word(*row).parse() == Ok(*number);
    let nodes = (1..).zip(rows).take_while(is_node).count();
    nodes > 1 && rows.nth(nodes).is_some_and(|row| row.text.trim() == "#")
}

fn kind_of_table(spec: &FileSpec, rows: Rows) -> Parsed<Format> {
    if spec.ends.is_some() || spec.header.is_some() {
        return Ok(Format::EdgeList);
    }
    if rows.take(2).any(|row| row.text.starts_with("# GMT ")) {
        let hint = format!("if `write_adjlist` wrote it, set {}", setting("format", "adjacency-list"));
        return refuse_with_hint(0, "this is one of networkx's two kinds of adjacency list", hint);
    }
    let is_matrix =
        matches!(spec.latency, Some(LatencyFrom::Matrix { .. })) || matrix::recognize(rows, spec.separator);
    Ok(if is_matrix { Format::Matrix } else { Format::EdgeList })
}
