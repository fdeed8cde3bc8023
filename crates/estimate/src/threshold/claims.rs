//! A scenario's expectations as claims about all the trials that there could be.
//!
//! Each becomes a bound on a mean or on a share, which more trials close in on. A bound on every trial, or on the
//! least or the greatest, is as strict as the scenario has trials: it holds while a run of so many would more likely
//! pass than not.

use faultgap_campaign::Plan;
use faultgap_metrics::VIOLATED;
use faultgap_results::{Expectation, Over, Stat};

use crate::rare::RareEvent;

/// A bound on a share below this is tested as `faultgap estimate` would.
const RARE: f64 = 5e-4;

/// Those of one cell. With no expectation, the claim is that no invariant is broken.
pub fn of_cell(plan: &Plan, cell: usize) -> Vec<Expectation> {
    let manifest = &plan.manifest;
    let unbroken = Expectation { metric: VIOLATED.name.into(), at_most: Some(0.0), ..Expectation::default() };
    let unbroken = (manifest.expectations.is_empty() && !manifest.invariants.is_empty()).then_some(&unbroken);
    let own = manifest.expectations.iter().filter(|expectation| expectation.cells.contains(&cell));
    let even_odds = -(0.5_f64.ln() / manifest.trials as f64).exp_m1();
    own.chain(unbroken).flat_map(|expectation| as_shares(expectation, even_odds)).collect()
}

/// `even_odds` is the share of trials at which a run is as likely to have one of them as not.
fn as_shares(expectation: &Expectation, even_odds: f64) -> Vec<Expectation> {
    let blank = Expectation { confidence: None, cells: Vec::new(), ..expectation.clone() };
    let [least, most] =
        [expectation.least(), expectation.most()].map(|bound| Some(bound).filter(|bound| bound.is_finite()));
    let share = |below, above, at_most| {
        let (stat, at_most) = (Stat::Share, Some(at_most));
        Expectation { stat, below, above, at_most, at_least: None, equals: None, ..blank.clone() }
    };
    let (may_be_below, may_be_above) = match (expectation.stat, expectation.stat.level()) {
        (_, Some(level)) => level.shares(),
        (Stat::All, _) => return vec![share(least, most, even_odds)],
        (Stat::Min, _) => (even_odds, 1.0 - even_odds),
        (Stat::Max, _) => (1.0 - even_odds, even_odds),
        (Stat::Share, _) if most == Some(0.0) => {
            return vec![share(expectation.below, expectation.above, even_odds)];
        }
        _ => return vec![blank],
    };
    let sides =
        [least.map(|_| share(least, None, may_be_below)), most.map(|_| share(None, most, may_be_above))];
    sides.into_iter().flatten().collect()
}

/// The event whose chance the claim bounds, if that is too small for plain trials.
pub fn rare_event(claim: &Expectation, plan: &Plan) -> Option<RareEvent> {
    let is_rare = claim.stat == Stat::Share
        && claim.over == Over::Trials
        && claim.most() < RARE
        && claim.least() <= 0.0;
    let (sign, value) = claim.above.map(|above| (1.0, above)).xor(claim.below.map(|below| (-1.0, below)))?;
    RareEvent::past(&plan.manifest, &claim.metric, sign, value).ok().filter(|_| is_rare)
}
