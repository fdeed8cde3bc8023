//! What every reader fills: nodes in the order met, and edges as the file lists them.

use std::borrow::Cow;

use faultgap_settings::{Problem, Within};

use super::{
    LoadedGraph, NodeAttributes,
    error::in_file,
    ids::{FileIndex, Ids},
    listed::ListedEdges,
    matrix::Matrix,
    wanted::Wanted,
    wording::excerpt,
};
use crate::{FileSpec, Limits, NodeId, links::LinkValues};

pub(super) struct GraphBuilder<'a> {
    pub wanted: Wanted,
    pub notes: Vec<String>,
    pub limits: Limits,
    pub ids: Ids<'a>,
    pub attributes: NodeAttributes,
    pub edges: ListedEdges,
    /// In place of `edges`. Its rows are the first nodes met.
    pub matrix: Option<Matrix>,
    /// Whether a table has ids such as `1.1`, so that `1.0` is a name too, and not a way to write 1.
    pub has_dotted_ids: bool,
}

impl<'a> GraphBuilder<'a> {
    /// `size` is that of the input, which bounds the memory that one large id can claim.
    pub fn new(wanted: Wanted, limits: Limits, size: usize) -> Self {
        let (notes, attributes, edges, matrix) = Default::default();
        Self {
            wanted,
            notes,
            limits,
            ids: Ids::new(size / 2),
            attributes,
            edges,
            matrix,
            has_dotted_ids: false,
        }
    }

    /// The node with this id, which is added if it is new.
    #[inline]
    pub fn node(&mut self, id: Cow<'a, str>) -> Result<FileIndex, Problem> {
        let node = self.ids.node(id)?;
        self.limits.check_so_far(self.ids.count.into(), 0).map(|()| node)
    }

    #[inline]
    pub fn edge(
        &mut self,
        ends: (FileIndex, FileIndex),
        directed: bool,
        values: LinkValues,
    ) -> Result<(), Problem> {
        if !values.is_empty() {
            self.edges.values.set(self.edges.ends.len(), values);
        }
        if directed {
            self.edges.directed.resize(self.edges.ends.len(), false);
            self.edges.directed.push(true);
        }
        self.edges.ends.push(ends);
        self.expect_edges(0)
    }

    /// Refuses `more` edges that cannot fit. An edge may be listed once each way, so the exact check comes last.
    #[inline]
    pub fn expect_edges(&self, more: u64) -> Result<(), Problem> {
        self.limits.check_so_far(0, more.saturating_add(self.edges.ends.len() as u64) / 2)
    }

    /// Stores an edge's attribute in `values`, if it is one that is wanted.
    pub fn edge_attribute(&mut self, name: &str, text: &str, values: &mut LinkValues) -> Result<(), Problem> {
        if let Some(meaning) = self.wanted.named(name)? {
            values[meaning.quantity] = self.wanted.parse(meaning, text)?;
        }
        Ok(())
    }

    /// An attribute of the whole graph, none of which is used.
    pub fn graph_attribute(&mut self, name: &str) {
        self.wanted.of_graph.insert(name.to_owned());
    }

    /// Refuses a request for values that the file does not have.
    pub fn check_values(&self, spec: &FileSpec) -> Result<(), Problem> {
        if spec.repeats.is_some() && self.edges.values.is_empty() {
            return Err(Problem::unused("repeats", format!("`{}` lists no edge with a value", spec.path)));
        }
        let in_matrix = self.matrix.as_ref().and_then(Matrix::quantity);
        let is_absent =
            |&&quantity: &&_| self.edges.values.count(quantity) == 0 && in_matrix != Some(quantity);
        let Some(key) = self.wanted.asked.iter().find(is_absent).map(|quantity| quantity.key()) else {
            return Ok(());
        };
        Err(Problem::at(key, format!("no edge of `{}` has a {key} there", spec.path)).hint(
            "check the attribute's `name`; only edge lists have columns, and a matrix has `kind: matrix`",
        ))
    }

    /// As [`Self::finish`], with the ids and the treatment of repeats that `spec` asks for.
    pub fn finish_file(mut self, spec: &FileSpec) -> Result<LoadedGraph, Problem> {
        if let Some(attribute) = &spec.ids {
            self.ids = self.ids_from(attribute).within("ids")?;
        }
        self.edges.repeats = spec.repeats;
        let mut network = self.finish().map_err(|problem| in_file(&spec.path, problem)).within("path")?;
        network.note_misleading_labels();
        Ok(network)
    }

    fn ids_from(&self, attribute: &str) -> Result<Ids<'a>, Problem> {
        let mut ids = Ids::new(2 * self.ids.count as usize);
        for (node, value) in (0..).zip(self.attributes.required_column(attribute, self.ids.count)?) {
            let Some(value) = value else {
                return Err(Problem::new(format!("node {} has no `{attribute}`", self.ids.quote(node))));
            };
            let first = ids.node(value.to_owned().into())?;
            if first != node {
                let [first, second] = [first, node].map(|node| self.ids.quote(node));
                return Err(Problem::new(format!(
                    "nodes {first} and {second} are both `{}`",
                    excerpt(value)
                ))
                .hint("ids must all differ"));
            }
        }
        Ok(ids)
    }

    pub fn finish(self) -> Result<LoadedGraph, Problem> {
        let Self { wanted, mut notes, limits, ids, mut attributes, edges, matrix, .. } = self;
        if ids.count == 0 {
            return Err(Problem::new("the graph has no nodes"));
        }
        let (names, order) = ids.sorted();
        let mut index = vec![0; order.len()];
        for (node, &met) in order.iter().enumerate() {
            index[met as usize] = node as NodeId;
        }
        let (graph, values) = match matrix {
            Some(matrix) => matrix.links(&order, &mut notes),
            None => edges.simplify(&index, &mut notes),
        };
        limits.check(0, graph.edge_count().into())?;
        attributes.renumber(|met| Some(index[met as usize]));
        notes.extend(wanted.notes());
        Ok(LoadedGraph { graph: graph.with_names(names), values, attributes, notes })
    }
}
