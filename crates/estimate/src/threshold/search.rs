//! Where a claim stops holding, from tests of it at chosen values.
//!
//! The interval is the set of values at which a test at 95% can say neither that the claim holds nor that it fails.
//! At the true crossing that test is undecided 95% of the time, so the interval holds it as often, whatever the
//! shape of the curve: nothing is fitted. Each end is found by bisection, and rounded outwards.
//!
//! A value far from the crossing is left as soon as it is decided beyond doubt, so nearly all trials go near it. The
//! trials for each value grow by stages, each of which starts from the values that the last left in no doubt.

use faultgap_campaign::Failure;
use faultgap_results::answer::Crossing;

use super::axis::KeyAxis;

const FIRST_TRIALS: u64 = 256;
/// A look for crossings that finds none is repeated with so many times the values.
const FINER: u32 = 4;
/// A second crossing is believed only with so many trials on each side of it.
const CONVINCING: u64 = 2_048;
/// A value away from any crossing that so many trials leave in doubt is given up.
const MOST_FOR_SCAN: u64 = 1 << 17;

/// Whether the claim holds at one value. `None` is undecided.
#[derive(Clone, Copy)]
pub struct Decision {
    /// At 95%.
    pub likely: Option<bool>,
    /// Beyond doubt.
    pub sure: Option<bool>,
}

pub trait Probe {
    /// Tests `value` with at least `least` trials, and goes on up to `most` while it is not sure. Trials of earlier
    /// tests count. Nothing once the budget is spent.
    fn read(&mut self, value: f64, least: u64, most: u64) -> Result<Option<Decision>, Failure>;
}

#[derive(Default)]
pub struct Crossings {
    pub crossings: Vec<Crossing>,
    pub is_precise: bool,
    /// Each value that was tested, in order, with what is sure of it.
    tested: Vec<(f64, Option<bool>)>,
    /// The values that were spread over the range.
    spread: Vec<f64>,
}

impl Crossings {
    /// In order, the values that are decided beyond doubt, and whether the claim holds at each.
    pub fn sure(&self) -> impl Iterator<Item = (f64, bool)> {
        self.tested.iter().filter_map(|&(value, sure)| Some((value, sure?)))
    }

    /// The values across the range that are in doubt, although no crossing is near.
    pub fn undecided(&self) -> Vec<f64> {
        let is_near = |value: f64, &Crossing { low, high, .. }: &Crossing| {
            (2.0 * low - high..=2.0 * high - low).contains(&value)
        };
        let is_explained = |value: f64| {
            self.sure().any(|(sure, _)| sure == value)
                || self.crossings.iter().any(|crossing| is_near(value, crossing))
        };
        self.spread.iter().copied().filter(|&value| !is_explained(value)).collect()
    }
}

enum EarlyEnd {
    Spent,
    Failed(Failure),
}

/// Begins with a look at the values that cut the range into so many `parts`.
pub fn search(probe: &mut dyn Probe, axis: &KeyAxis, parts: u32, within: f64) -> Result<Crossings, Failure> {
    let mut search = Bisection { probe, axis, within, found: Crossings::default() };
    match search.run(parts) {
        Err(EarlyEnd::Failed(failure)) => Err(failure),
        Err(EarlyEnd::Spent) if search.found.crossings.len() != search.changes().len() => {
            Ok(Crossings { crossings: search.changes(), is_precise: false, ..search.found })
        }
        Ok(()) | Err(EarlyEnd::Spent) => Ok(search.found),
    }
}

struct Bisection<'a> {
    probe: &'a mut dyn Probe,
    axis: &'a KeyAxis,
    within: f64,
    found: Crossings,
}

impl Bisection<'_> {
    fn read(&mut self, value: f64, least: u64, most: u64) -> Result<Decision, EarlyEnd> {
        let decision =
            self.probe.read(value, least, most).map_err(EarlyEnd::Failed)?.ok_or(EarlyEnd::Spent)?;
        let tested = &mut self.found.tested;
        match tested.binary_search_by(|(other, _)| other.total_cmp(&value)) {
            Ok(place) => tested[place].1 = decision.sure,
            Err(place) => tested.insert(place, (value, decision.sure)),
        }
        Ok(decision)
    }

    /// Each pair of neighbours among the sure values that disagree.
    fn changes(&self) -> Vec<Crossing> {
        let sure: Vec<_> = self.found.sure().collect();
        let pairs = sure.windows(2).filter(|pair| pair[0].1 != pair[1].1);
        pairs.map(|pair| Crossing { low: pair[0].0, high: pair[1].0, holds_below: pair[0].1 }).collect()
    }

    /// The same, once their ends have had more trials: a few can miss a rare outage, and be sure all the same.
    fn confirmed_changes(&mut self, trials: u64) -> Result<Vec<Crossing>, EarlyEnd> {
        loop {
            let changes = self.changes();
            let least = if changes.len() > 1 { CONVINCING.max(trials / 4) } else { trials / 4 };
            for end in changes.iter().flat_map(|change| [change.low, change.high]) {
                self.read(end, least, least.max(trials))?;
            }
            if changes == self.changes() {
                return Ok(changes);
            }
        }
    }

    fn run(&mut self, first_parts: u32) -> Result<(), EarlyEnd> {
        let (mut trials, mut parts) = (FIRST_TRIALS, first_parts);
        loop {
            let mut in_doubt = Vec::new();
            self.found.spread = self.axis.spread(parts);
            for value in self.found.spread.clone() {
                if self.read(value, FIRST_TRIALS / 2, trials.min(MOST_FOR_SCAN))?.sure.is_none() {
                    in_doubt.push(value);
                }
            }
            let (changes, mut growth) = (self.confirmed_changes(trials)?, 4.0);
            if let [outer] = changes[..] {
                in_doubt.retain(|value| !(outer.low..=outer.high).contains(value));
                if !self.found.is_precise {
                    let inner = self.narrow(outer, trials)?;
                    let excess = self.excess(inner);
                    (self.found.crossings, self.found.is_precise) = (vec![inner], excess <= 1.0);
                    growth = (1.2 * excess * excess).clamp(1.6, 6.0);
                }
            } else {
                (self.found.crossings, self.found.is_precise) = (changes.clone(), false);
            }
            let is_scanned = in_doubt.is_empty() || trials >= MOST_FOR_SCAN;
            match changes.len() {
                0 if in_doubt.is_empty() && parts == first_parts => parts *= FINER,
                0 if is_scanned => return Ok(()),
                1 if is_scanned && self.found.is_precise && self.changes().len() == 1 => return Ok(()),
                0 | 1 => trials = (trials as f64 * growth) as u64,
                _ => return Ok(()),
            }
        }
    }

    /// How many times too wide it is.
    fn excess(&self, Crossing { low, high, .. }: Crossing) -> f64 {
        self.axis
            .between(low, high)
            .map_or(0.0, |_| (high - low) / 2.0 / self.axis.margin(low, high, self.within))
    }

    /// The interval that so many `trials` at each value give.
    fn narrow(&mut self, outer: Crossing, trials: u64) -> Result<Crossing, EarlyEnd> {
        let (below, above) = (Some(outer.holds_below), Some(!outer.holds_below));
        let mut marks = vec![(outer.low, below), (outer.high, above)];
        loop {
            let first = marks.iter().position(|mark| mark.1 != below).expect("the last is not") - 1;
            let last = marks.iter().rposition(|mark| mark.1 != above).expect("the first is not") + 1;
            let inner = Crossing { low: marks[first].0, high: marks[last].0, ..outer };
            let fine = (self.axis.margin(inner.low, inner.high, self.within) / 4.0)
                .max((inner.high - inner.low) / 8.0);
            let gaps = [first, last - 1].map(|place| (place, marks[place].0, marks[place + 1].0));
            let open =
                gaps.into_iter().filter(|(_, low, high)| high - low > fine || self.axis.step.is_some());
            let open = open
                .filter_map(|(place, low, high)| Some((high - low, place, self.axis.between(low, high)?)));
            let Some((_, place, value)) = open.max_by(|a, b| a.0.total_cmp(&b.0)) else { return Ok(inner) };
            marks.insert(place + 1, (value, self.read(value, trials / 16, trials)?.likely));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use faultgap_kernel::Key;
    use faultgap_results::{Confidence, answer::KeyUnit};
    use rand::RngExt;

    use super::*;
    use crate::{assert_covers, rare::SURE, seeds};

    /// By how much the claim holds at each value.
    type Margin = fn(f64) -> f64;

    /// Each trial is the margin by which the claim holds, with noise of deviation 1.
    struct Noisy {
        margin: Margin,
        key: Key,
        /// For each value, the trials and the sum of their noise.
        sums: HashMap<u64, (u64, f64)>,
        left: u64,
    }

    impl Probe for Noisy {
        fn read(&mut self, value: f64, least: u64, most: u64) -> Result<Option<Decision>, Failure> {
            let (trials, sum) = self.sums.entry(value.to_bits()).or_default();
            loop {
                let z = ((self.margin)(value) * *trials as f64 + *sum) / (*trials as f64).sqrt();
                let [likely, sure] =
                    [Confidence::USUAL, SURE].map(|level| (z.abs() > level.reach()).then_some(z > 0.0));
                if *trials >= most || (*trials >= least && sure.is_some()) {
                    return Ok(Some(Decision { likely, sure }));
                }
                let more = (2 * *trials).clamp(least.max(1), most) - *trials;
                let Some(left) = self.left.checked_sub(more) else { return Ok(None) };
                let draws = &mut self.key.at(value.to_bits()).at(*trials).stream();
                let normal = (-2.0 * (1.0 - draws.random::<f64>()).ln()).sqrt()
                    * (std::f64::consts::TAU * draws.random::<f64>()).cos();
                (*trials, *sum, self.left) = (*trials + more, *sum + normal * (more as f64).sqrt(), left);
            }
        }
    }

    fn find(margin: Margin, step: Option<f64>, seed: u64, most: u64) -> (Crossings, u64) {
        let probe = &mut Noisy { margin, key: Key::new(seed, 0), sums: HashMap::new(), left: most };
        let axis = KeyAxis { from: 0.0, to: 100.0, step, scale: KeyUnit::Plain };
        (search(probe, &axis, 16, 0.02).unwrap(), most - probe.left)
    }

    #[test]
    fn the_interval_holds_the_crossing_whatever_the_shape_of_the_curve() {
        let shapes: [(&str, Margin); 4] = [
            ("a line", |x| (37.3 - x) / 30.0),
            ("a rising line", |x| (x - 37.3) / 10.0),
            ("a knee", |x| 1.0 - ((x - 37.3) / 8.0).exp()),
            ("a step", |x| if x < 37.3 { 0.05 } else { -2.0 }),
        ];
        for (what, margin) in shapes {
            let found: Vec<_> = seeds(40, 1000).map(|seed| find(margin, None, seed, 1 << 30)).collect();
            let trials = found.iter().map(|(_, trials)| trials).sum::<u64>() / found.len() as u64;
            let interval = |(found, _): &(Crossings, u64)| match found.crossings[..] {
                [only] if found.is_precise && only.high - only.low < 0.041 * 38.0 => (only.low, only.high),
                _ => (0.0, 0.0),
            };
            assert_covers(&format!("{what}, {trials} trials"), 37.3, found.iter().map(interval));
        }
    }

    #[test]
    fn whole_steps_end_at_two_neighbours() {
        let (found, _) = find(|x| (7.5 - x) / 5.0, Some(1.0), 0, 1 << 30);
        assert_eq!(found.crossings, [Crossing { low: 7.0, high: 8.0, holds_below: true }]);
    }

    #[test]
    fn no_crossing_two_and_too_small_a_budget_are_told_apart() {
        assert!(find(|_| 0.2, None, 0, 1 << 30).0.crossings.is_empty());
        assert_eq!(find(|x| (x - 30.0) * (x - 60.0) / 500.0, None, 0, 1 << 30).0.crossings.len(), 2);
        assert_eq!(
            find(|x| if (52.0..54.0).contains(&x) { -1.0 } else { 1.0 }, None, 0, 1 << 30).0.crossings.len(),
            2
        );
        let (found, trials) = find(|x| (37.3 - x) / 100.0, None, 0, 50_000);
        assert!(
            !found.is_precise
                && trials <= 50_000
                && (found.crossings[0].low..found.crossings[0].high).contains(&37.3)
        );
    }
}
