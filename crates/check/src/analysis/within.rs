//! The chance of settling within a number of steps.

use super::equations::larger;
use crate::{
    Unfinished,
    space::{Id, Space, Steps},
};

/// For each configuration, the chance that it has not settled after `most` steps: under a uniform daemon, and the
/// largest under any. Only positive terms are added, so even a tiny chance keeps its digits.
pub fn misses(space: &mut Space, most: u64) -> Result<Vec<[f64; 2]>, Unfinished> {
    let ids = 0..space.len() as Id;
    let mut misses: Vec<_> = ids.clone().map(|id| [f64::from(!space.legitimacy(id).settled); 2]).collect();
    let (mut earlier, mut steps) = (Vec::new(), Steps::default());
    for _ in 0..most {
        earlier.clone_from(&misses);
        for id in ids.clone().filter(|&id| earlier[id as usize][1] > 0.0) {
            space.expand(id, &mut steps)?;
            let (mut sum, mut total, mut largest) = (0.0, 0.0, 0.0);
            for (action, outcomes) in steps.each() {
                let [uniform, worst] = [0, 1].map(|daemon| {
                    outcomes.iter().map(|one| one.chance * earlier[one.to as usize][daemon]).sum::<f64>()
                });
                (sum, total, largest) =
                    (sum + action.weight * uniform, total + action.weight, larger(largest, worst));
            }
            if !steps.actions.is_empty() {
                misses[id as usize] = [sum / total, largest];
            }
        }
        if misses == earlier {
            break;
        }
    }
    Ok(misses)
}
