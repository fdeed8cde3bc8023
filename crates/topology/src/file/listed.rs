//! From edges as a file lists them, with their repeats and directions, to a simple graph and its links' values.

use super::{ids::FileIndex, wording::counted};
use crate::{
    Graph, LinkTable, NodeId, Repeats,
    links::{LinkQuantity, LinkValues},
};

#[derive(Default)]
pub(super) struct ListedEdges {
    pub ends: Vec<(FileIndex, FileIndex)>,
    /// By edge, up to the last that is directed.
    pub directed: Vec<bool>,
    /// By edge.
    pub values: LinkTable,
    /// Whether these are rows of a table. A row does not say if it is directed, but its values go the way it is written.
    pub are_rows: bool,
    pub repeats: Option<Repeats>,
}

impl ListedEdges {
    pub fn direct_all(&mut self) {
        self.directed = vec![true; self.ends.len()];
    }

    /// `index` gives each node its place in the graph.
    pub fn simplify(mut self, index: &[NodeId], notes: &mut Vec<String>) -> (Graph, LinkTable) {
        self.ends.iter_mut().for_each(|(a, b)| (*a, *b) = (index[*a as usize], index[*b as usize]));
        let graph = Graph::from_edges(index.len() as u32, self.ends.iter().copied());
        let loops = self.ends.iter().filter(|(a, b)| a == b).count();
        let repeats = self.ends.len() - loops - graph.edge_count() as usize;
        if !self.directed.is_empty() {
            notes.push("ignored the direction of the edges: each carries messages both ways".to_owned());
        }
        if repeats > 0 {
            notes.push(format!("merged {}", counted(repeats, "parallel edge")));
        }
        if loops > 0 {
            notes.push(format!("dropped {}", counted(loops, "self-loop")));
        }
        let values = if self.values.is_empty() { LinkTable::default() } else { self.by_link(&graph, notes) };
        (graph, values)
    }

    fn by_link(&self, graph: &Graph, notes: &mut Vec<String>) -> LinkTable {
        let (edges_and_links, links) = (self.edges_and_links(graph), graph.link_count() as usize);
        let mut given = vec![0u8; links];
        edges_and_links
            .iter()
            .for_each(|&(_, link)| given[link as usize] = given[link as usize].saturating_add(1));
        let repeats = self.repeats.unwrap_or(if self.are_rows { Repeats::Mean } else { Repeats::Best });
        let (table, outcome) = match repeats {
            Repeats::Mean => {
                (self.means(&edges_and_links, links), "their mean; `repeats: best` takes the quickest")
            }
            Repeats::Best => {
                (self.best(&edges_and_links, links), "the quickest; `repeats: mean` takes their mean")
            }
        };
        match given.into_iter().filter(|&times| times > 1).count() {
            0 => {}
            count => notes.push(format!("of several values for {}, took {outcome}", counted(count, "link"))),
        }
        table
    }

    /// Each edge that has values, with each link that it gives them to.
    /// A directed edge gives them to the way back only if no edge runs that way.
    fn edges_and_links(&self, graph: &Graph) -> Vec<(u32, u32)> {
        let links: Vec<_> = self.ends.iter().map(|&(a, b)| graph.link(a, b)).collect();
        let mut listed = vec![false; graph.link_count() as usize];
        links.iter().flatten().for_each(|&link| listed[link as usize] = true);
        let mut edges_and_links = Vec::new();
        for (edge, out) in
            links.into_iter().enumerate().filter(|&(edge, _)| !self.values.values(edge).is_empty())
        {
            let Some(out) = out else { continue };
            let one_way = self.are_rows || self.directed.get(edge) == Some(&true);
            let back = Some(graph.reverse(out)).filter(|&back| !(one_way && listed[back as usize]));
            edges_and_links.extend(back.into_iter().chain([out]).map(|link| (edge as u32, link)));
        }
        edges_and_links
    }

    fn means(&self, edges_and_links: &[(u32, u32)], links: usize) -> LinkTable {
        let mut table = LinkTable::default();
        for quantity in LinkQuantity::ALL.into_iter().filter(|&quantity| self.values.count(quantity) > 0) {
            let mut totals = vec![(0.0, 0.0); links];
            for &(edge, link) in edges_and_links {
                let (value, (sum, count)) =
                    (self.values.values(edge as usize)[quantity], &mut totals[link as usize]);
                if !value.is_nan() {
                    (*sum, *count) = (*sum + value, *count + 1.0);
                }
            }
            // With no values this is 0 / 0, which is `MISSING`.
            table.set_column(quantity, totals.into_iter().map(|(sum, count)| sum / count).collect());
        }
        table
    }

    /// Of parallel edges, traffic takes the quickest, then the least lossy, and then the widest.
    fn best(&self, edges_and_links: &[(u32, u32)], links: usize) -> LinkTable {
        let rank = |values: LinkValues| {
            [
                values[LinkQuantity::Latency],
                values[LinkQuantity::Loss],
                -values[LinkQuantity::Bandwidth],
                values[LinkQuantity::Jitter],
            ]
            .map(|value| value.min(f64::INFINITY))
        };
        let mut best = vec![u32::MAX; links];
        for &(edge, link) in edges_and_links {
            let best = &mut best[link as usize];
            if rank(self.values.values(edge as usize)) < rank(self.values.values(*best as usize)) {
                *best = edge;
            }
        }
        self.values.select(best.into_iter().map(|edge| edge as usize))
    }
}
