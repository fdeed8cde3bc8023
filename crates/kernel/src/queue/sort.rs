//! A stable sort for one bucket. Times are nearly uniform within it, so a counting pass on their leading bits
//! leaves almost nothing for insertion sort to do.

use super::Packed;

const INSERTION_ONLY: usize = 4;

#[derive(Default)]
pub struct Sorter {
    bins: Vec<u32>,
    /// How many events came before each one in its bin.
    ranks: Vec<u32>,
}

impl Sorter {
    /// Makes `out` a spare slot followed by the sorted events of a bucket that is `1 << shift` ticks wide.
    #[inline]
    pub fn sort(&mut self, unsorted: &[Packed], out: &mut Vec<Packed>, shift: u32) {
        out.resize(unsorted.len() + 1, Packed::default());
        let out = &mut out[1..];
        if out.len() <= INSERTION_ONLY {
            out.copy_from_slice(unsorted);
        } else {
            self.spread(unsorted, out, shift);
        }
        if !insertion_sort(out) {
            out.sort_by_key(|event| event.order);
        }
    }

    #[inline]
    fn spread(&mut self, unsorted: &[Packed], out: &mut [Packed], shift: u32) {
        let bits = (out.len().ilog2() + 2).min(shift).min(16);
        self.bins.clear();
        self.bins.resize(1 << bits, 0);
        let bins = &mut self.bins[..];
        let mask = bins.len() - 1;
        let bin = |event: &Packed| (event.order >> (32 + shift - bits)) as usize & mask;
        self.ranks.clear();
        self.ranks.extend(unsorted.iter().map(|event| {
            bins[bin(event)] += 1;
            bins[bin(event)] - 1
        }));
        let mut before = 0;
        for count in bins.iter_mut() {
            before += std::mem::replace(count, before);
        }
        for (event, rank) in unsorted.iter().zip(&self.ranks) {
            out[(bins[bin(event)] + rank) as usize] = *event;
        }
    }
}

/// Gives up, leaving ties in their order, once the work is far from linear.
#[inline]
fn insertion_sort(events: &mut [Packed]) -> bool {
    let (mut shifts, mut sorted) = (0, 1);
    while let Some(run) = events[sorted - 1..].windows(2).position(|pair| pair[0].order > pair[1].order) {
        let next = sorted + run;
        let (event, mut hole) = (events[next], next);
        while hole > 0 && events[hole - 1].order > event.order {
            events[hole] = events[hole - 1];
            hole -= 1;
        }
        events[hole] = event;
        (shifts, sorted) = (shifts + next - hole, next + 1);
        if shifts > 4 * next + 64 {
            return false;
        }
    }
    true
}
