//! What every fuzz target does with its input.

use faultgap_settings::{Duration, Files};
use faultgap_topology::{
    Component, FileSpec, Format, LatencyFrom, Limits, Overlay, Shape, Spec, TimeUnit, describe,
};

const LIMITS: Limits = Limits { nodes: 1_000, edges: 10_000 };

/// Reads `bytes` as the `topology` command does, and as a scenario does with each overlay.
pub fn read(format: Format, bytes: &[u8]) {
    let plain = FileSpec { path: "graph".to_owned(), ..FileSpec::default() };
    if let Ok(description) = describe(&plain, bytes, LIMITS) {
        let graph = description.graph;
        assert!(graph.nodes().all(|node| graph.find(&graph.name(node)) == Ok(node)));
    }
    let files = Files::from_copies([("graph".to_owned(), bytes.into())].into());
    let coordinates = LatencyFrom::Coordinates { per_km: Duration(5_000), floor: Duration(1) };
    let entries = LatencyFrom::Matrix { unit: Some(TimeUnit::Ms), round_trip: true };
    let usual = matches!(format, Format::Matrix | Format::MatrixMarket).then_some(entries);
    for (overlay, shape, latency) in
        [(Overlay::Ring, Shape::Ring, usual), (Overlay::SpanningTree, Shape::Tree, Some(coordinates))]
    {
        let spec = Spec::File(Box::new(FileSpec {
            format: Some(format),
            component: Some(Component::Largest),
            overlay: Some(overlay),
            latency,
            ..plain.clone()
        }));
        if let Ok(source) = spec.prepare(&files, LIMITS) {
            assert!(source.guarantees(shape));
            let mut losses = source.link_traits().iter().filter_map(|link| link.loss);
            assert!(losses.all(|loss| (0.0..=1.0).contains(&loss.0)));
        }
    }
}
