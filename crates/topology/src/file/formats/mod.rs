//! One reader for each format.

mod declarations;
mod dot;
mod gml;
mod graphml;
mod matrix_market;
mod node_link;
mod recognize;
mod table;

use std::borrow::Cow;

use faultgap_settings::Problem;

use self::{recognize::recognize, table::Rows};
use super::{builder::GraphBuilder, error::locate, matrix::Matrix, meaning::Meaning};
use crate::{FileSpec, Format};

/// Reads the text of the file that `spec` names. Problems in the file start with its name and a line.
pub(super) fn read<'a>(
    spec: &FileSpec,
    text: &'a str,
    builder: &mut GraphBuilder<'a>,
) -> Result<(), Problem> {
    let rows = Rows::new(text).skip_lines(spec.skip.unwrap_or(0));
    let located = |error| locate(&spec.path, text, error).within("path");
    let format = spec.format.map_or_else(|| recognize(spec, rows), Ok).map_err(located)?;
    check_table_keys(spec, format)?;
    match format {
        Format::Gml => gml::read(text, builder),
        Format::Graphml => graphml::read(text, builder),
        Format::Dot => dot::read(text, builder),
        Format::NodeLink => node_link::read(text, builder),
        Format::MatrixMarket => matrix_market::read(rows, builder),
        Format::EdgeList => table::edge_list::read(rows, spec, builder),
        Format::AdjacencyList => table::read_adjacency_list(rows, spec, builder),
        Format::Matrix => table::matrix::read(rows, spec, builder),
    }
    .map_err(located)
}

pub(super) fn read_node_table<'a>(
    name: &str,
    text: &'a str,
    builder: &mut GraphBuilder<'a>,
) -> Result<(), Problem> {
    table::read_node_table(Rows::new(text), builder).map_err(|error| locate(name, text, error))
}

/// The labels and entries of a matrix that is not a graph.
pub(super) fn read_latencies(
    name: &str,
    text: &str,
    meaning: Meaning,
) -> Result<(Vec<String>, Matrix), Problem> {
    table::matrix::read_latencies(Rows::new(text), meaning).map_err(|error| locate(name, text, error))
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

/// Resolves XML's entities, which GML uses too. Many writers leave a plain `&` as it is.
fn unescape(text: &str) -> Cow<'_, str> {
    // Most texts are a few digits, for which the library's search costs more than it saves.
    match text.bytes().any(|byte| byte == b'&') {
        true => quick_xml::escape::unescape(text).unwrap_or(text.into()),
        false => text.into(),
    }
}
