//! Every configuration that a fault can make of some others.

use std::collections::BTreeMap;

use super::faults::Faults;
use crate::{
    Unfinished,
    slot::count_up,
    space::{Id, Space, members},
};

/// The configurations that faults at one set of victims lead to, each with the settled row that it came from.
type Struck = Vec<(Id, u32)>;

/// What every fault makes of every settled row, by the victims that it changes. Also says whether a strike can miss.
pub fn strike(
    space: &mut Space,
    faults: &Faults,
    settled: &[Vec<i64>],
) -> Result<(BTreeMap<u64, Struck>, bool), Unfinished> {
    let (mut struck, mut total, mut may_miss) = (BTreeMap::<u64, Struck>::new(), 0_u64, false);
    for (from, before) in (0..).zip(settled) {
        space.machine.load(before);
        let mut victim_sets = faults.victim_sets(space.machine).peekable();
        may_miss |= victim_sets.peek().is_none();
        for victims in victim_sets {
            let outcomes = members(victims).map(|victim| faults.outcomes(space.machine, before, victim));
            let outcomes = outcomes.collect::<Result<Vec<_>, _>>()?;
            total = total.saturating_add(outcomes.iter().map(|of| of.most()).fold(1, u64::saturating_mul));
            if total > space.limits.states {
                return Err(Unfinished::TooLarge(format!("at least {total}")));
            }
            let states: Vec<_> = outcomes.into_iter().map(|of| of.all()).collect();
            let ranges: Vec<_> = states.iter().map(|states| 0..=states.len() as i64 - 1).collect();
            let (mut picks, mut row) = (vec![0; states.len()], before.clone());
            let mut has_more = states.iter().all(|states| !states.is_empty());
            while has_more {
                let mut changed = 0;
                for (victim, (states, &pick)) in members(victims).zip(states.iter().zip(&picks)) {
                    let (span, state) = (space.machine.span(victim), &states[pick as usize]);
                    changed |= u64::from(before[span.clone()] != *state) << victim;
                    row[span].copy_from_slice(state);
                }
                may_miss = may_miss
                    || victims == 0
                    || changed != victims
                    || can_be_undone(space, before, &row, victims)?;
                if changed != 0 && space.machine.allows(&row) {
                    struck.entry(changed).or_default().push((space.number(&row)?, from));
                }
                space.spend(1)?;
                has_more = count_up(&mut picks, &ranges);
            }
        }
    }
    Ok((struck, may_miss))
}

/// A trial corrupts its victims one by one, and undoes a change that the protocol's model rules out.
fn can_be_undone(space: &mut Space, before: &[i64], after: &[i64], victims: u64) -> Result<bool, Unfinished> {
    let mut row = before.to_vec();
    let subsets =
        std::iter::successors(Some(victims), |subset| Some((subset - 1) & victims).filter(|&next| next != 0));
    for subset in subsets {
        for victim in members(victims) {
            let (span, source) =
                (space.machine.span(victim), if subset >> victim & 1 == 1 { after } else { before });
            row[span.clone()].copy_from_slice(&source[span]);
        }
        space.spend(1)?;
        if !space.machine.allows(&row) {
            return Ok(true);
        }
    }
    Ok(false)
}
