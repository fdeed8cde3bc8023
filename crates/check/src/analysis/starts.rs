//! The values of all starts together.

use super::{equations::larger, values::Values, within::misses};
use crate::{Unfinished, rows::Id, space::Space};

#[derive(Default)]
pub struct Starts {
    /// How many there are, and how many of them are settled.
    pub configurations: u64,
    pub legitimate: u64,
    /// The expected steps from a random start under a uniform daemon, and the most from any under any.
    pub mean: f64,
    pub expected: f64,
    /// The starts with the most steps, moves and rounds.
    pub longest: [Id; 3],
    /// As in [`Within`](super::Within).
    pub miss: f64,
    pub worst_miss: f64,
}

impl Starts {
    pub fn of(space: &mut Space, values: &mut Values, within: Option<u64>) -> Result<Self, Unfinished> {
        let misses = within.map(|steps| misses(space, steps)).transpose()?.unwrap_or_default();
        // A random start makes a short list likelier than a long one.
        let lists = Some(space.machine.starts()).filter(|starts| starts.has_lists());
        let (mut all, mut most, mut total_weight) = (Self::default(), [0; 3], 0.0);
        for (id, copies) in space.starts() {
            let (record, copies) = (values.records.get(id), u64::from(copies));
            let weight = copies as f64 * lists.as_ref().map_or(1.0, |lists| lists.weight(&space.row(id)));
            total_weight += weight;
            all.configurations += copies;
            all.legitimate += if record.mean == 0.0 { copies } else { 0 };
            (all.mean, all.expected) =
                (all.mean + weight * record.mean, larger(all.expected, record.expected));
            let rounds = values.counter.count(record.rounds).unwrap_or(u64::MAX);
            for (kind, length) in [record.steps.into(), record.moves.into(), rounds].into_iter().enumerate() {
                if length >= most[kind] {
                    (most[kind], all.longest[kind]) = (length, id);
                }
            }
            if let Some(&[uniform, worst]) = misses.get(id as usize) {
                (all.miss, all.worst_miss) = (all.miss + weight * uniform, all.worst_miss.max(worst));
            }
        }
        Ok(Self { mean: all.mean / total_weight, miss: all.miss / total_weight, ..all })
    }
}
