//! Counting rotations as one changes no answer. The yardstick is the same ring with an idle bit at one node, which has
//! every configuration twice and no symmetry.

use std::sync::Arc;

use faultgap::{
    Catalogue,
    kernel::Key,
    rules::{
        Choices, Description, Domain, Marks, Model, Move, Neighbours, Node, Rules, Variable, entry, state,
    },
    topology::{Graph, Port},
};
use rand::RngExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::planted::check;

const NODES: u32 = 4;

/// For each node, by its left neighbour's value and its own: what a coin may make of it, and whether it is wrong.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
struct Tables {
    targets: Vec<Vec<Vec<i64>>>,
    wrong: Vec<Vec<bool>>,
    idle_bit: bool,
}

state! {
    struct Cell { x: i64, idle: bool }
}

fn line(node: Node, me: &Cell, around: Neighbours<i64>) -> usize {
    let left_port = Port::from(node.index == 0 || node.index == NODES - 1);
    (3 * around.get(left_port).unwrap() + me.x) as usize
}

impl Rules for Tables {
    type Options = Self;
    type State = Cell;
    type View = i64;
    const OVER_LINKS: bool = false;

    fn describe(_: &Self) -> Description {
        let models = &[Model::Central, Model::Distributed, Model::Synchronous];
        Description { models, ..Description::default() }
    }

    fn new(options: &Self, _: &Arc<Graph>, _: Key) -> Self {
        options.clone()
    }

    fn variables(&self, node: Node) -> impl IntoIterator<Item = Variable> {
        let idle_values = 1 + u32::from(self.idle_bit && node.index == 0);
        [Variable::output("x", Domain::below(3)), Variable::auxiliary("idle", Domain::below(idle_values))]
    }

    fn view(&self, _: Node, me: &Cell, _: Port) -> i64 {
        me.x
    }

    fn rule(
        &self,
        node: Node,
        me: &Cell,
        around: Neighbours<i64>,
        choices: &mut dyn Choices,
    ) -> Option<Move<Cell>> {
        let targets = &self.targets[node.index as usize][line(node, me, around)];
        let pick = if targets.len() > 1 { choices.uniform(2) } else { 0 };
        targets.get(pick as usize).map(|&x| Move::new("go", Cell { x, ..*me }))
    }

    fn judge(&self, node: Node, me: &Cell, around: Neighbours<i64>) -> Marks {
        Marks::wrong_if(self.wrong[node.index as usize][line(node, me, around)])
    }
}

/// Rules that are the same everywhere, except that some have one node that moves, or is judged, differently.
fn draw(seed: u64) -> Tables {
    let draws = &mut Key::new(seed, 0).stream();
    let wrong: Vec<bool> = (0..9).map(|_| draws.random_bool(0.4)).collect();
    let targets = |&wrong: &bool| {
        let count =
            if draws.random_bool(if wrong { 0.95 } else { 0.1 }) { draws.random_range(1..=2) } else { 0 };
        (0..count).map(|_| draws.random_range(0..3)).collect()
    };
    let targets: Vec<Vec<i64>> = wrong.iter().map(targets).collect();
    let mut tables = Tables { targets: vec![targets; 4], wrong: vec![wrong; 4], idle_bit: false };
    let (node, line) = (draws.random_range(0..4), draws.random_range(0..9));
    match seed % 4 {
        0 => tables.targets[node][line] = vec![draws.random_range(0..3)],
        1 => tables.wrong[node][line] ^= true,
        _ => {}
    }
    tables
}

fn catalogue() -> Catalogue {
    let mut catalogue = Catalogue::default();
    catalogue.protocols.push(entry::<Tables>("tables", ""));
    catalogue
}

fn scenario(tables: Tables, daemon: &str) -> String {
    let mut protocol = json!(tables);
    protocol["kind"] = "tables".into();
    json!({"protocol": protocol, "topology": {"kind": "ring", "nodes": NODES}, "execution": daemon})
        .to_string()
}

/// Every node copies its left neighbour at once, so each step is a rotation.
#[test]
fn a_cycle_of_rotations_goes_all_the_way_round() {
    let differ = |line: i64| line / 3 != line % 3;
    let targets = (0..9).map(|line| differ(line).then_some(line / 3).into_iter().collect()).collect();
    let tables =
        Tables { targets: vec![targets; 4], wrong: vec![(0..9).map(differ).collect(); 4], idle_bit: false };
    let (verdict, trial) = check(&catalogue(), &scenario(tables, "synchronous"), false);
    assert_eq!(verdict.counterexample.unwrap().trace.last().unwrap().trim(), "steps 1 to 4 repeat for ever");
    trial.unwrap().assert_all("schedule_misses", 0.0);
}

#[test]
fn a_ring_gets_the_same_verdict_with_and_without_symmetry() {
    let mut classes = std::collections::BTreeSet::new();
    for (seed, daemon) in (0..90).zip(["central", "distributed", "synchronous"].iter().cycle()) {
        let [folded, doubled] = [false, true].map(|idle_bit| {
            let (verdict, trial) =
                check(&catalogue(), &scenario(Tables { idle_bit, ..draw(seed) }, daemon), false);
            let found = json!(verdict);
            if let Some(trial) = trial {
                trial.assert_all("schedule_misses", 0.0);
                if found["converges"] == false {
                    trial.assert_all("settled", 0.0);
                }
            }
            found
        });
        let exact = ["class", "closure", "converges", "deadlock", "worst_steps", "worst_moves"];
        exact.iter().for_each(|key| assert_eq!(folded[key], doubled[key], "{key} of {seed}"));
        for key in ["configurations", "legitimate", "explored", "transitions"] {
            assert_eq!(Value::from(2 * folded[key].as_u64().unwrap()), doubled[key], "{key} of {seed}");
        }
        for key in ["mean_steps", "max_expected_steps"] {
            let [a, b] = [&folded, &doubled].map(|found| found[key].as_f64().unwrap_or(-1.0));
            assert!((a - b).abs() <= 1e-6 * a.abs(), "{key} of {seed}: {a} and {b}");
        }
        classes.insert(folded["class"].as_str().unwrap().to_owned());
    }
    assert!(["deterministic", "probabilistic", "weak", "none"].iter().all(|&class| classes.contains(class)));
}
