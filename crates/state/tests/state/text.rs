//! States as scenarios and traces write them.

use faultgap_state::Node;

use super::*;

/// A node's own variables, and a copy of all of each neighbour's.
fn with_copies(graph: &Graph, node: u32) -> Layout<'_> {
    let copies = graph.neighbours(node).iter().flat_map(|&neighbour| {
        everything().into_iter().map(move |variable| variable.copy_of("copy", Node::of(graph, neighbour)))
    });
    Layout::new(graph, node, everything().into_iter().chain(copies).collect())
}

#[test]
fn what_is_shown_parses_to_the_same_state() {
    let (graph, draws) = (graph(), &mut stream(1));
    for node in graph.nodes().cycle().take(300) {
        let layout = with_copies(&graph, node);
        let values = layout.random(draws);
        let text = serde_yaml::to_string(&layout.show(&values)).unwrap();
        assert_eq!(layout.parse(&yaml(&text)), Ok(values), "{text}");
    }
}

#[test]
fn the_written_form_names_nodes_and_values() {
    let graph = graph();
    let layout = at_hub(&graph, everything());
    let state = Everything {
        link: Link { parent: Some(1), status: Status::Done },
        pair: [1, 2],
        path: vec![7, 5],
        votes: [0, 2].into(),
        registers: PerPort::from_iter([4, 5, 6]),
        queues: PerPort::from_iter([vec![], vec![Status::Busy], vec![]]),
        table: vec![-1, 0, 1].into(),
    };
    let by_name = "{parent: 2, status: done, pair: [1, 2], path: [7, 5], votes: [0, 3], registers: {0: 4, 2: 5, 3: 6}, \
                   queues: {0: [], 2: [busy], 3: []}, table: [-1, 0, 1]}";
    assert_eq!(layout.show(&layout.values(&state)), yaml(by_name));
    let nested = "[2, done, [1, 2], [7, 5], [3, 0], [4, 5, 6], [[], [busy], []], [-1, 0, 1]]";
    let spread = "[2, 2, 1, 2, [7, 5], [0, 3], 4, 5, 6, {2: busy}, -1, 0, 1]";
    for written in [by_name, nested, spread] {
        assert_eq!(layout.state::<Everything>(&layout.parse(&yaml(written)).unwrap()), state);
    }
}

#[test]
fn a_copy_speaks_of_the_ports_of_the_neighbour() {
    let graph = graph();
    let layout = with_copies(&graph, 0);
    let values = layout.parse(&yaml("{copy: {1: {parent: 3}}}")).unwrap();
    let own = Layout::new(&graph, 0, everything()).width();
    assert_eq!(at_hub(&graph, everything()).state::<Everything>(&values[own..]).link.parent, Some(2));
}

#[test]
fn bad_values_are_refused_at_their_key() {
    let graph = graph();
    let layout = with_copies(&graph, 1);
    for (written, key, reason) in [
        ("{status: bussy}", "status", "unknown value"),
        ("{status: 3}", "status", "not from 0 to 2"),
        ("{pair: [1]}", "pair", "expected 2 values"),
        ("{path: [5, 5, 5, 5]}", "path", "at most 3"),
        ("{path: [4]}", "path", "not from 5 to 7"),
        ("{votes: [4]}", "votes", "not a neighbour"),
        ("{registers: [1, 2]}", "registers", "expected 3 values"),
        ("{registers: {4: 1}}", "registers.4", "not a neighbour"),
        ("{copy: {4: {}}}", "copy.4", "not a neighbour"),
        ("{copy: {0: {parnt: 1}}}", "copy.0.parnt", "unknown variable"),
        ("{paths: []}", "paths", "unknown variable"),
        ("[1, idle]", "", "values, found 2"),
    ] {
        let problem = layout.parse(&yaml(written)).unwrap_err();
        assert!(problem.key() == key && problem.message.contains(reason), "{written}: {problem}");
    }
}

#[test]
fn a_named_value_is_a_name_in_text_and_a_byte_on_the_wire() {
    assert_eq!(faultgap_settings::write(&Status::Done), "done");
    assert_eq!(serde_yaml::from_str::<Status>("done").unwrap(), Status::Done);
    assert_eq!(postcard::to_allocvec(&Status::Done).unwrap(), [2]);
    assert_eq!(postcard::from_bytes(&[2]), Ok(Status::Done));
    assert!(postcard::from_bytes::<Status>(&[3]).is_err());
}
