//! A file's graph with what the file says of its nodes and links.

use faultgap_settings::{Duration, Problem, parse_number};
use serde::Serialize;

use super::{counted, excerpt, values::Values};
use crate::{FileSpec, Graph, LatencyFrom, LinkTraits, LossFrom, NodeId, NodeName, Source, parts::Parts};

const EARTH_RADIUS_KM: f64 = 6371.0;

/// What a file says of a node.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(super) struct Place {
    /// Filled in only for a description.
    pub id: Option<NodeName>,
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

impl Place {
    /// How to store the attribute called `name`, if it is one that is kept.
    pub fn setter(name: &str) -> Option<fn(&mut Self, &str)> {
        let among = |known: &[&str]| known.iter().any(|known| known.eq_ignore_ascii_case(name));
        Some(match () {
            () if among(&["label"]) => |place, text| place.label = Some(text.to_owned()),
            () if among(&["longitude", "lon", "lng"]) => |place, text| place.longitude = parse_number(text),
            () if among(&["latitude", "lat"]) => |place, text| place.latitude = parse_number(text),
            () if among(&["x"]) => |place, text| place.x = parse_number(text),
            () if among(&["y"]) => |place, text| place.y = parse_number(text),
            () if among(&["pos"]) => |place, text| {
                let mut numbers = text.trim_end_matches('!').split(',').map(parse_number);
                (place.x, place.y) = (numbers.next().flatten(), numbers.next().flatten());
            },
            () => return None,
        })
    }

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

pub(super) struct Network {
    pub graph: Graph,
    /// By link; empty if the file gives none.
    pub values: Vec<Values>,
    /// By node; empty if the file gives none.
    pub places: Vec<Place>,
    pub notes: Vec<String>,
}

impl Network {
    /// Refuses a request for values that the file does not have.
    pub fn check_values(&self, spec: &FileSpec) -> Result<(), Problem> {
        let latency =
            matches!(spec.latency, Some(LatencyFrom::Attribute { .. } | LatencyFrom::Column { .. }));
        let loss = matches!(spec.loss, Some(LossFrom::Attribute { .. } | LossFrom::Column { .. }));
        let key = match () {
            () if latency && self.values.iter().all(|values| values.latency.is_none()) => "latency",
            () if loss && self.values.iter().all(|values| values.loss.is_none()) => "loss",
            () => return Ok(()),
        };
        Err(Problem::at(key, format!("no edge of `{}` has a {key} there", spec.path))
            .hint("check the attribute's `name`; only edge lists have columns"))
    }

    pub fn check_connected(&self, subject: &str) -> Result<(), Problem> {
        const SHOWN: usize = 5;
        let parts = Parts::of(&self.graph).members;
        if parts.len() == 1 {
            return Ok(());
        }
        let describe = |nodes: &Vec<NodeId>| match (excerpt(&self.graph.name(nodes[0]).0), nodes.len()) {
            (id, 1) => format!("node {id} alone"),
            (id, size) => format!("{size} nodes with node {id}"),
        };
        let mut shown: Vec<String> = parts.iter().take(SHOWN).map(describe).collect();
        shown.extend((parts.len() > SHOWN).then(|| format!("and {} more", parts.len() - SHOWN)));
        Err(Problem::new(format!("{subject} is in {} separate parts: {}", parts.len(), shown.join(", "))))
    }

    pub fn largest_part(mut self) -> Self {
        let parts = Parts::of(&self.graph);
        let (kept, count, nodes) = (&parts.members[0], parts.members.len(), self.graph.node_count());
        if count == 1 {
            return self;
        }
        let graph = parts.graph(0).with_names(self.graph.names().of(kept));
        let links = kept.iter().flat_map(|&node| self.graph.link_indices(node));
        let values = links.filter_map(|link| self.values.get(link).copied()).collect();
        let places = kept.iter().filter_map(|&node| self.places.get(node as usize).cloned()).collect();
        self.notes.push(format!("kept the largest of {count} parts: {} of {nodes} nodes", kept.len()));
        Self { graph, values, places, notes: self.notes }
    }

    /// Sets the latency of every link from the distance between its ends.
    pub fn measure_distances(&mut self, per_km: Duration, floor: Duration) -> Result<(), Problem> {
        let (graph, floor) = (&self.graph, floor.positive("floor")?);
        if let Some(node) = self.places.iter().position(Place::is_off_the_globe) {
            let id = excerpt(&graph.name(node as NodeId).0);
            return Err(Problem::new(format!("the coordinates of node {id} are not on the globe"))
                .hint("latitude and longitude are in degrees"));
        }
        let latency = |(a, b): (NodeId, NodeId)| {
            let km = self.places.get(a.min(b) as usize)?.km_to(&self.places[a.max(b) as usize])?;
            Some(Duration((km * per_km.0 as f64).round() as u64).clamp(floor, Duration::MAX))
        };
        let mut known: Vec<Duration> = graph.edges().filter_map(latency).collect();
        let Some(last) = known.len().checked_sub(1) else {
            return Err(Problem::new("no edge has a latitude and a longitude at both ends")
                .hint("remove this key, and set `network.latency`"));
        };
        let median = *known.select_nth_unstable(last / 2).1;
        self.values.resize(graph.link_count() as usize, Values::default());
        for (link, values) in (0..).zip(&mut self.values) {
            values.latency = latency((graph.source(link), graph.target(link))).or(Some(median));
        }
        let unknown = graph.edge_count() as usize - known.len();
        if unknown > 0 {
            let edges = counted(unknown, "edge");
            self.notes
                .push(format!("gave the median latency, {median}, to {edges} with coordinates missing"));
        }
        Ok(())
    }

    pub fn into_source(mut self) -> Source {
        let given = (0..).zip(self.values).filter(|(_, values)| *values != Values::default());
        let traits: Vec<LinkTraits> =
            given.map(|(link, Values { latency, loss })| LinkTraits { link, latency, loss }).collect();
        let latencies = traits.iter().filter(|link| link.latency.is_some()).count();
        let losses = traits.iter().filter(|link| link.loss.is_some()).count();
        for (key, count) in
            [("latency", latencies), ("loss", losses)].into_iter().filter(|(_, count)| *count > 0)
        {
            let links = self.graph.link_count();
            self.notes.push(format!(
                "{count} of {links} links take their {key} from the file, not `network.{key}`"
            ));
        }
        Source::read(self.graph, self.notes, traits)
    }
}
