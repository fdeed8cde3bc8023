//! Protocols with known flaws, which the checker must find.

use std::sync::Arc;

use faultgap::{
    Catalogue, Document,
    kernel::Key,
    rules::{
        Choices, Description, Domain, Marks, Model, Move, Neighbours, Node, Rules, Totals, Variable, entry,
        state,
    },
    topology::{Graph, Port},
};
use faultgap_campaign::Plan;
use faultgap_check::Class;
use faultgap_tests::{Trials, run_plan};
use faultgap_verify::{CheckOptions, CheckResult};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The verdict, and the trial of its counterexample if it has one.
pub fn check(catalogue: &Catalogue, yaml: &str, containment_only: bool) -> (CheckResult, Option<Trials>) {
    let plan = |yaml: &str| Plan::new(&Document::from_text("s.yaml", yaml, ".").unwrap(), catalogue).unwrap();
    let options = CheckOptions { containment_only, ..CheckOptions::default() };
    let verdict = faultgap_verify::check(&plan(yaml), catalogue, options, &|_, _| true).unwrap().remove(0);
    let trial = verdict.counterexample.as_ref().map(|found| {
        let (_, text) = found.scenario.files_at("c.yaml".as_ref()).remove(0);
        run_plan(&plan(str::from_utf8(&text).unwrap())).remove(0)
    });
    (verdict, trial)
}

fn with<R: Rules<Options = Options>>() -> Catalogue {
    let mut catalogue = Catalogue::default();
    catalogue.protocols.push(entry::<R>("planted", ""));
    catalogue
}

const ONE_FAULT: &str = "execution: central\nstart: legitimate\nfaults: [corrupt]\n\
                         expect: [{metric: contamination_number, at_most: 1}]\n";

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
struct Options {
    flawed: bool,
    /// For `Walk`: from each value, the values that a node may go to.
    arcs: Vec<Vec<i64>>,
}

state! {
    #[derive(Serialize, Deserialize)]
    struct Asking { max: i64, dist: i64, q: bool, a: bool }
}

/// `ring-contained` on 4 nodes whose identifiers are their indices. The flaw is to ask while an answer stands.
struct Hasty(Options);

impl Hasty {
    fn look<'a>(node: Node, around: Neighbours<'a, Asking>) -> ((i64, i64), &'a Asking, &'a Asking) {
        let left_port = Port::from(node.index == 0 || node.index == 3);
        let (left, id) = (around.get(left_port).unwrap(), i64::from(node.index));
        let want = if left.max > id && left.dist < 3 { (left.max, left.dist + 1) } else { (id, 0) };
        (want, left, around.get(1 - left_port).unwrap())
    }
}

impl Rules for Hasty {
    type Options = Options;
    type State = Asking;
    type View = Asking;
    const OVER_LINKS: bool = false;

    fn describe(_: &Options) -> Description {
        Description::default()
    }

    fn new(options: &Options, _: &Arc<Graph>, _: Key) -> Self {
        Self(options.clone())
    }

    fn variables(&self, _: Node) -> impl IntoIterator<Item = Variable> {
        let outputs = [Variable::output("max", Domain::below(5)), Variable::output("dist", Domain::below(4))];
        outputs.into_iter().chain(["q", "a"].map(|name| Variable::auxiliary(name, Domain::BIT)))
    }

    fn view(&self, _: Node, me: &Asking, _: Port) -> Asking {
        *me
    }

    fn rule(
        &self,
        node: Node,
        me: &Asking,
        around: Neighbours<Asking>,
        _: &mut dyn Choices,
    ) -> Option<Move<Asking>> {
        let ((max, dist), left, right) = Self::look(node, around);
        let next = match (me.max, me.dist) != (max, dist) {
            true if (me.q && left.a) || right.q => Asking { max, dist, q: false, ..*me },
            true if !me.q && (self.0.flawed || !left.a) => Asking { q: true, ..*me },
            false if me.q => Asking { q: false, ..*me },
            wrong => Asking { a: right.q && !wrong, ..*me },
        };
        (next != *me).then(|| Move::new("rule", next))
    }

    fn judge(&self, node: Node, me: &Asking, around: Neighbours<Asking>) -> Marks {
        Marks { wrong: (me.max, me.dist) != Self::look(node, around).0, ..Marks::default() }
    }
}

#[test]
fn ring_contained_without_its_test_of_the_left_answer_lets_a_fault_spread() {
    let scenario = |flawed| {
        format!(
            "protocol: {{kind: planted, flawed: {flawed}}}\ntopology: {{kind: ring, nodes: 4}}\n{ONE_FAULT}"
        )
    };
    assert!(check(&with::<Hasty>(), &scenario(false), true).0.passed);
    let (_, trial) = check(&with::<Hasty>(), &scenario(true), true);
    assert!(trial.unwrap().max("contamination_number") > 1.0);
}

/// No node of a path scores above 7, so a threshold of 10 takes the guard away.
#[test]
fn tree_contained_without_its_priority_guard_lets_a_fault_spread() {
    let scenario = |threshold| {
        format!(
            "protocol: {{kind: tree-contained, threshold: {threshold}}}\ntopology: {{kind: path, nodes: 5}}\n{ONE_FAULT}"
        )
    };
    assert!(check(&Catalogue::default(), &scenario(7), true).0.passed);
    let (_, trial) = check(&Catalogue::default(), &scenario(10), true);
    assert!(trial.unwrap().max("contamination_number") > 1.0);
}

state! {
    struct Place { at: i64 }
}

/// Node 0 follows given arcs, picked by the daemon or, if `flawed`, by a coin. Values below 2 are legitimate, and
/// say which node has the token.
struct Walk(Options);

impl Rules for Walk {
    type Options = Options;
    type State = Place;
    type View = i64;
    const OVER_LINKS: bool = false;

    fn describe(_: &Options) -> Description {
        Description { silent: false, models: &[Model::Central], ..Description::default() }
    }

    fn new(options: &Options, _: &Arc<Graph>, _: Key) -> Self {
        Self(options.clone())
    }

    fn variables(&self, node: Node) -> impl IntoIterator<Item = Variable> {
        [Variable::output("at", Domain::below(if node.index == 0 { self.0.arcs.len() as u32 } else { 1 }))]
    }

    fn view(&self, _: Node, me: &Place, _: Port) -> i64 {
        me.at
    }

    fn rule(
        &self,
        node: Node,
        me: &Place,
        _: Neighbours<i64>,
        choices: &mut dyn Choices,
    ) -> Option<Move<Place>> {
        let arcs = Some(&self.0.arcs[me.at as usize]).filter(|arcs| node.index == 0 && !arcs.is_empty())?;
        let count = arcs.len() as u32;
        let pick = if self.0.flawed { choices.uniform(count) } else { choices.privilege(count) };
        Some(Move::new("go", Place { at: arcs[pick as usize] }))
    }

    fn judge(&self, node: Node, me: &Place, around: Neighbours<i64>) -> Marks {
        Marks::holding(me.at + around.views().sum::<i64>() == i64::from(node.index))
    }

    fn legitimate(&self, totals: &Totals, _: &[Place]) -> bool {
        totals.tokens == 1
    }
}

fn walk(arcs: &str, by_coin: bool) -> (CheckResult, Option<Trials>) {
    let protocol = format!("{{kind: planted, flawed: {by_coin}, arcs: {arcs}}}");
    check(&with::<Walk>(), &format!("{{protocol: {protocol}, topology: {{kind: path, nodes: 2}}}}"), false)
}

#[test]
fn each_class_is_told_apart() {
    for (arcs, by_coin, class) in [
        ("[[1], [0], [1], [2, 0]]", false, Class::Deterministic),
        ("[[1], [0], [3, 0], [2]]", true, Class::Probabilistic),
        ("[[1], [0], [3, 0], [2]]", false, Class::Weak),
        ("[[0, 2], [1], [1]]", false, Class::Pseudo),
        ("[[0, 2], [1], [0]]", false, Class::None),
        ("[[1], [0], [3], [2]]", true, Class::None),
        ("[[1], [0], [3, 0], []]", true, Class::None),
        ("[[1], []]", false, Class::None),
    ] {
        let (verdict, trial) = walk(arcs, by_coin);
        let found = verdict.findings.stabilization.unwrap();
        assert_eq!((found.census.class, verdict.passed), (class, class <= Class::Probabilistic), "{arcs}");
        match trial {
            Some(trial) if found.census.closure => trial.assert_all("settled", 0.0),
            Some(trial) => assert!(trial.max("relapses") >= 1.0),
            None => {}
        }
    }
}

#[test]
fn starvation_and_separate_legitimate_parts_are_found() {
    for (arcs, by_coin, starving, connected) in [
        ("[[1], [0]]", false, "", true),
        ("[[0, 1], [0]]", false, "1", true),
        ("[[0, 1], [0]]", true, "", true),
        ("[[0], [1]]", false, "01", false),
    ] {
        let found = walk(arcs, by_coin).0.findings.stabilization.unwrap();
        let names: String = found.starving.unwrap().into_iter().map(|name| name.0).collect();
        assert_eq!((names.as_str(), found.legitimate_connected), (starving, Some(connected)), "{arcs}");
    }
}

/// A fair walk on 0..=n that ends at 0 and turns back at n takes k (2n - k) steps from k.
#[test]
fn the_stated_error_holds_on_a_chain_that_mixes_slowly() {
    let n = 150;
    let inner: String = (2..=n).map(|at| format!("[{}, {}], ", at - 1, at + 1)).collect();
    let found = walk(&format!("[[1], [0], {inner}[{n}]]"), true).0.findings.stabilization.unwrap();
    let mean = (1..=n).map(|k| f64::from(k * (2 * n - k))).sum::<f64>() / f64::from(n + 2);
    let most = (found.max_expected_steps, found.max_expected_steps_error, f64::from(n * n));
    for (value, error, exact) in [most, (found.mean_steps, found.mean_steps_error, mean)] {
        assert!(
            (value.unwrap() - exact).abs() <= error.unwrap() && error < Some(1e-4),
            "{value:?} {error:?} {exact}"
        );
    }
}
