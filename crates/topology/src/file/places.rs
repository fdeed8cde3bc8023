//! Where nodes are and what they are called: labels, coordinates, and latency from distance.

use faultgap_settings::{Duration, Problem, parse_number};
use serde::Serialize;

use super::{
    LoadedGraph,
    wording::{counted, excerpt, first_few},
};
use crate::{NodeId, NodeName, links::LinkQuantity};

const EARTH_RADIUS_KM: f64 = 6371.0;

/// A node's label and coordinates.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct NodeLocation {
    id: NodeName,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<String>,
    /// Degrees east.
    #[serde(skip_serializing_if = "Option::is_none")]
    longitude: Option<f64>,
    /// Degrees north.
    #[serde(skip_serializing_if = "Option::is_none")]
    latitude: Option<f64>,
    /// Where a drawing program put the node.
    #[serde(skip_serializing_if = "Option::is_none")]
    x: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    y: Option<f64>,
}

impl NodeLocation {
    /// The haversine formula.
    fn km_to(&self, other: &Self) -> Option<f64> {
        let (here, there) = (self.latitude?.to_radians(), other.latitude?.to_radians());
        let east = (other.longitude? - self.longitude?).to_radians();
        let haversine = |angle: f64| (angle / 2.0).sin().powi(2);
        let chord = (haversine(there - here) + here.cos() * there.cos() * haversine(east)).sqrt();
        Some(2.0 * EARTH_RADIUS_KM * chord.min(1.0).asin())
    }

    fn is_off_the_globe(&self) -> bool {
        self.latitude.is_some_and(|north| north.abs() > 90.0)
            || self.longitude.is_some_and(|east| east.abs() > 360.0)
    }
}

impl LoadedGraph {
    /// One for each node in order, or none if the file has no labels or coordinates.
    pub(super) fn places(&self) -> Vec<NodeLocation> {
        let names: [&[&str]; 6] =
            [&["label"], &["longitude", "lon", "lng"], &["latitude", "lat"], &["x"], &["y"], &["pos"]];
        let columns = names.map(|names| self.attributes.column(names, self.graph.node_count()));
        let place = |node: usize| {
            let [label, longitude, latitude, x, y, pos] =
                columns.each_ref().map(|column| *column.get(node)?);
            let mut pos = pos.into_iter().flat_map(|pos| pos.trim_end_matches('!').split(','));
            let [longitude, latitude, x, y] =
                [longitude, latitude, pos.next().or(x), pos.next().or(y)].map(|text| parse_number(text?));
            NodeLocation {
                id: self.graph.name(node as NodeId),
                label: label.map(str::to_owned),
                longitude,
                latitude,
                x,
                y,
            }
        };
        (0..columns.iter().map(Vec::len).max().unwrap_or(0)).map(place).collect()
    }

    /// A label that is the id of another node makes it easy to aim a fault at the wrong one.
    pub(super) fn note_misleading_labels(&mut self) {
        let labels = self.attributes.column(&["label"], self.graph.node_count());
        let labelled = (0..).zip(labels).filter_map(|(node, label)| Some((node, label?)));
        let (mut misleading, mut others) = (false, Vec::new());
        for (node, label) in labelled {
            let owner = self.graph.index_of(label);
            misleading |= owner.is_some_and(|owner| owner != node);
            others.extend((owner != Some(node)).then_some((node, label)));
        }
        if misleading {
            let pair = |(node, label)| {
                format!("node {} is the one labelled {}", excerpt(&self.graph.name(node).0), excerpt(label))
            };
            let gap = |&(node, label): &(NodeId, &str)| {
                label.parse::<i64>().ok()?.checked_sub(self.graph.name(node).0.parse().ok()?)
            };
            let is_everywhere = others.len() == self.graph.node_count() as usize;
            let rule = match gap(&others[0])
                .filter(|&first| is_everywhere && others.iter().all(|other| gap(other) == Some(first)))
            {
                Some(gap) => format!("each label is the id {gap:+}, so "),
                None => String::new(),
            };
            self.notes.push(format!(
"labels and ids disagree, and scenarios go by id unless `topology` has `ids: label`: {rule}{}", first_few(others.into_iter().map(pair))
));
        }
    }

    /// Sets the latency of every link from the distance between its ends.
    pub(super) fn measure_distances(&mut self, per_km: Duration, floor: Duration) -> Result<(), Problem> {
        let (graph, places, floor) = (&self.graph, self.places(), floor.positive("floor")?);
        if let Some(place) = places.iter().find(|place| place.is_off_the_globe()) {
            return Err(Problem::new(format!(
                "the coordinates of node {} are not on the globe",
                excerpt(&place.id.0)
            ))
            .hint("latitude and longitude are in degrees"));
        }
        let latency = |(a, b): (NodeId, NodeId)| {
            let km = places.get(a.min(b) as usize)?.km_to(&places[a.max(b) as usize])?;
            Some(Duration((km * per_km.0 as f64).round() as u64).clamp(floor, Duration::MAX))
        };
        let mut known: Vec<Duration> = graph.edges().filter_map(latency).collect();
        let Some(last) = known.len().checked_sub(1) else {
            return Err(Problem::new("no edge has a latitude and a longitude at both ends")
                .hint("remove this key, and set `network.latency`"));
        };
        let median = *known.select_nth_unstable(last / 2).1;
        let of_link = |link| latency((graph.source(link), graph.target(link))).unwrap_or(median).0 as f64;
        self.values.set_column(LinkQuantity::Latency, (0..graph.link_count()).map(of_link).collect());
        let unknown = graph.edge_count() as usize - known.len();
        if unknown > 0 {
            let edges = counted(unknown, "edge");
            self.notes
                .push(format!("gave the median latency, {median}, to {edges} with coordinates missing"));
        }
        Ok(())
    }
}
