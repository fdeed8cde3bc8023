use proptest::{prelude::*, test_runner::RngSeed};
use rand::RngExt;

use super::*;
use crate::Key;

/// Pushes and pops at random, against a list that is kept sorted by time, lane and insertion.
fn agrees_with_a_sorted_list(seed: u64, shift: u32, scales: &[u32], pending: usize) {
    let mut rng = Key::new(seed, 0).stream();
    let mut queue = Queue::reused();
    queue.reshape(Geometry { shift, buckets: 64 });
    let mut list: Vec<Event> = Vec::new();
    let (mut now, mut pushed) = (0, 0);
    while pushed < 4000 {
        let until = now + rng.random_range(0..=2 << scales[0]);
        let ready = queue.next_batch(until, rng.random_range(1..100));
        assert_eq!(ready, list.first().is_some_and(|first| first.time < until));
        if !ready {
            now = list.first().map_or(until, |first| rng.random_range(until..=first.time));
        }
        loop {
            let popped = queue.pop();
            if let Some(event) = popped {
                assert_eq!(event, list.remove(0));
                assert!(event.time < until);
                now = event.time;
            }
            for _ in 0..if list.len() < pending { rng.random_range(0..6) } else { 0 } {
                let scale = scales[rng.random_range(0..scales.len())];
                let time = now + rng.random_range(0..1 << scale);
                let event =
                    Event { time, lane: rng.random_range(0..3), target: rng.random(), payload: pushed };
                queue.push(event);
                list.insert(list.partition_point(|e| (e.time, e.lane) <= (time, event.lane)), event);
                pushed += 1;
            }
            if popped.is_none() {
                break;
            }
        }
        if rng.random_ratio(1, 200) {
            queue
                .reshape(Geometry { shift: rng.random_range(0..=32), buckets: 64 << rng.random_range(0..3) });
        }
    }
    let mut seen = Vec::new();
    queue.for_each(|_, target| seen.push(target));
    let mut expected: Vec<u32> = list.iter().map(|event| event.target).collect();
    seen.sort_unstable();
    expected.sort_unstable();
    assert_eq!((queue.len(), seen), (list.len(), expected));
    queue.recycle();
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn pops_in_the_order_of_a_sorted_list_at_any_width(
        seed: u64,
        shift in 0..=32u32,
        scales in prop::collection::vec(0..44u32, 1..4),
        pending in prop_oneof![1..2 * FEW_EVENTS, 1..1500usize],
    ) {
        agrees_with_a_sorted_list(seed, shift, &scales, pending);
    }
}

#[test]
fn finds_a_width_that_suits_the_load() {
    for delay in [1 << 8, 1 << 20, 1 << 34] {
        let (mut queue, mut rng) = (Queue::reused(), Key::new(1, 0).stream());
        let mut later = |time: Time| Event {
            time: time + rng.random_range(delay..8 * delay),
            lane: 0,
            target: 0,
            payload: 0,
        };
        (0..2000).for_each(|_| queue.push(later(0)));
        let (mut events, mut batches) = (0, 0);
        while events < 100_000 && queue.next_batch(Time::MAX, usize::MAX) {
            batches += usize::from(events >= 50_000);
            while let Some(event) = queue.pop() {
                queue.push(later(event.time));
                events += 1;
            }
        }
        assert!((50..1000).contains(&(50_000 / batches)), "{batches} batches at a delay of {delay}");
    }
}
