//! Scenarios whose faults come earlier, whose times are rounder, or which end sooner.

use faultgap_campaign::lookup;
use faultgap_kernel::Time;
use faultgap_settings::{Duration, Value, read, write};

use super::reproduce::FailingTrial;
use crate::Standalone;

fn time_at(scenario: &Standalone, key: &str) -> Option<Time> {
    read::<Duration>(lookup(&scenario.tree, key)?).ok().map(|time| time.0)
}

/// The scenario with `change` made to these `keys` of each fault that has them.
fn retimed(scenario: &Standalone, keys: &[&str], change: impl Fn(Time) -> Time) -> Standalone {
    let mut faults = scenario.faults().to_vec();
    for (fault, key) in (0..faults.len()).flat_map(|fault| keys.iter().map(move |key| (fault, key))) {
        if let Ok(Duration(time)) = read(&faults[fault][key]) {
            faults[fault][key] = write(&Duration(change(time)));
        }
    }
    scenario.with_faults(faults)
}

/// With all, then half and so on, taken out of the wait before a fault. The longest waits come first.
pub fn earlier(best: &FailingTrial) -> impl Iterator<Item = Standalone> {
    let scenario = &best.scenario;
    let times =
        (0..scenario.faults().len()).filter_map(|fault| time_at(scenario, &format!("faults.{fault}.at")));
    let mut times: Vec<Time> = [0].into_iter().chain(times).collect();
    times.sort_unstable();
    let cuts = |pair: &[Time]| [1, 2, 4].map(|part| ((pair[1] - pair[0]) / part, pair[1]));
    let mut cuts: Vec<_> =
        times.windows(2).flat_map(cuts).filter(|(cut, _)| *cut > best.size.time / 16).collect();
    cuts.sort_unstable_by(|a, b| b.cmp(a));
    cuts.into_iter()
        .map(|(cut, from)| retimed(scenario, &["at"], |at| if at >= from { at - cut } else { at }))
}

/// With the faults' times in whole units of a tenth of a second, and then of less and less.
pub fn rounder(best: &FailingTrial) -> impl Iterator<Item = Standalone> {
    let rounded =
        |unit: Time| retimed(&best.scenario, &["at", "for"], |time| (time + unit / 2) / unit * unit);
    (3..=8)
        .rev()
        .map(move |digits| rounded(10_u64.pow(digits)))
        .take_while(|round| round.tree != best.scenario.tree)
}

/// The scenario up to the first round time after `time`, if its own horizon is later.
pub fn ending_after(best: &FailingTrial, time: Time) -> Option<Standalone> {
    let unit = 10_u64.pow(time.max(1).ilog10()).max(Duration::from_millis(1).0);
    let horizon = (time / unit + 1) * unit;
    let mut scenario = best.scenario.with("horizon", write(&Duration(horizon)));
    if time_at(&scenario, "measure.window.from").is_some_and(|from| from >= horizon) {
        scenario.set("measure", Value::Null);
    } else if time_at(&scenario, "measure.window.to").is_some_and(|to| to > horizon) {
        scenario.set("measure.window.to", write(&Duration(horizon)));
    }
    (horizon < best.cell().trial.horizon).then_some(scenario)
}
