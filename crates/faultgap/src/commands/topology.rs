use std::path::{Path, PathBuf};

use clap::Args;
use faultgap_campaign::{Limits, network_picture};
use faultgap_settings::{Problem, Value, read};
use faultgap_topology::{FileSpec, FileSummary, Format, Separator, describe};

use crate::{
    Exit, Failure,
    args::ending_in,
    files,
    terminal::{print, remark, yes_or_no},
};

const LISTED_PARTS: usize = 10;
const MOST_DRAWN: u32 = 200_000;

/// Describe a graph file: an edge list, a matrix, GML, GraphML, DOT, node-link JSON or Matrix Market.
#[derive(Args)]
#[command(after_help = "Examples:
  faultgap topology backbone.gml
  faultgap topology backbone.gml --json --draw backbone.svg
  faultgap topology pings.txt --separator space --skip 2 --ends 2,3")]
pub struct Topology {
    /// The graph file.
    file: PathBuf,
    /// The file's format: edge-list, adjacency-list, matrix, matrix-market, node-link, gml, graphml or dot.
    #[arg(long, value_parser = choice::<Format>)]
    format: Option<Format>,
    /// What stands between a table's cells: space, tab, comma, semicolon or pipe.
    #[arg(long, value_parser = choice::<Separator>)]
    separator: Option<Separator>,
    /// How many lines at the top are not part of the table.
    #[arg(long, value_name = "LINES")]
    skip: Option<u32>,
    /// Whether the first row of an edge list names its columns.
    #[arg(long)]
    header: Option<bool>,
    /// The two columns that hold the ends: their headings, or their places from 1.
    #[arg(long, value_name = "FROM,TO", value_parser = two_columns)]
    ends: Option<[String; 2]>,
    /// The node attribute, such as `label`, that names the nodes in place of the file's ids.
    #[arg(long, value_name = "ATTRIBUTE")]
    ids: Option<String>,
    /// Print JSON.
    #[arg(long)]
    json: bool,
    /// Also draw the graph, with its ids, into this file.
    #[arg(long, value_name = "SVG", value_parser = ending_in(".svg"))]
    draw: Option<PathBuf>,
}

impl Topology {
    pub fn execute(self) -> Result<Exit, Failure> {
        let (name, bytes) = (self.file.display().to_string(), files::read(&self.file)?);
        let Self { format, separator, skip, header, ends, ids, .. } = self;
        let spec = FileSpec { path: name, format, separator, skip, header, ends, ids, ..FileSpec::default() };
        let description = describe(&spec, &bytes, Limits::default().of_graphs())?;
        description.notes.iter().for_each(|note| remark(format!("note: {note}")));
        if let Some(path) = &self.draw {
            draw(&description, &self.file, path)?;
        }
        match self.json {
            true => print(serde_json::to_string(&description).expect("a description is plain data") + "\n"),
            false => print(in_words(&description)),
        }?;
        Ok(Exit::Done)
    }
}

/// A choice, spelled as in a scenario.
fn choice<T: serde::de::DeserializeOwned>(name: &str) -> Result<T, Problem> {
    read(&Value::from(name))
}

fn two_columns(text: &str) -> Result<[String; 2], &'static str> {
    let (from, to) = text.split_once(',').ok_or("write two columns with a comma between them, as 2,3")?;
    Ok([from, to].map(|column| column.trim().to_owned()))
}

fn in_words(description: &FileSummary) -> String {
    let &FileSummary { nodes, edges, connected, tree, ring, ref parts, .. } = description;
    let mut text = format!(
        "nodes      {nodes}\nedges      {edges}\nconnected  {}\ntree       {}\nring       {}\n",
        yes_or_no(connected),
        yes_or_no(tree),
        yes_or_no(ring)
    );
    if parts.len() > 1 {
        text += &format!(
            "\n{} parts. `component: largest` keeps the first.\n     nodes  lowest id\n",
            parts.len()
        );
        for part in parts.iter().take(LISTED_PARTS) {
            text += &format!("{:>10}  {}\n", part.nodes, part.lowest_id.0.escape_debug());
        }
        if parts.len() > LISTED_PARTS {
            text += "--json lists the rest.\n";
        }
    }
    text
}

fn draw(description: &FileSummary, file: &Path, path: &Path) -> Result<(), Failure> {
    let graph = &description.graph;
    if graph.node_count() + graph.edge_count() > MOST_DRAWN {
        return Err(Failure::bad_input(format!(
            "a drawing has at most {MOST_DRAWN} nodes and edges together"
        ))
        .hint("leave out --draw"));
    }
    let picture = network_picture(file.file_name().unwrap_or_default().to_string_lossy().into(), graph);
    files::save(path, faultgap_report::network_svg(&picture), true)
}
