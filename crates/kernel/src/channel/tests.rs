use std::{cell::RefCell, sync::Arc};

use faultgap_topology::Graph;
use rand::RngExt;

use super::{Channel, Job, Medium};
use crate::{Budget, Halt, Key, Record, Stage, System, Time, link::Links, trace::Trace};

fn stage(nodes: u32, events: u64) -> Stage {
    let graph = Arc::new(Graph::from_edges(nodes, std::iter::empty()));
    let links = Links::usual(&graph).into();
    let budget = Budget { events, in_flight: 0 };
    Stage { graph, links, absent: Vec::new(), key: Key::new(1, 0), budget, trace: Trace::default() }
}

/// The model follows every signal to every station in true time.
#[test]
fn stations_read_the_signals_that_have_reached_them() {
    for seed in 0..2000 {
        let draws = &mut Key::new(seed, 0).stream();
        let (spacing, slot): (i64, i64) = (draws.random_range(0..5), draws.random_range(1..60));
        let stations: Vec<u32> = (0..12).filter(|_| draws.random_bool(0.7)).collect();
        let medium = Medium::new(&stage(12, u64::MAX));
        let mut channel = Channel::new(&medium, stations.clone(), spacing as Time, slot as Time);
        let mut signals: Vec<(i64, i64)> = Vec::new();
        for number in 0..30 {
            let drives: Vec<bool> = stations.iter().map(|_| draws.random_bool(0.08)).collect();
            let positions = stations.iter().map(|&node| i64::from(node) * spacing);
            signals.extend(
                positions.clone().zip(&drives).filter(|(_, on)| **on).map(|(at, _)| (at, number * slot + at)),
            );
            let read = |at: i64| {
                let sample = (number + 1) * slot + at;
                signals.iter().any(|&(source, start)| {
                    let age = sample - start - (source - at).abs();
                    // Ties favour the slot that a signal was meant for.
                    if source <= at { 0 < age && age <= slot } else { 0 <= age && age < slot }
                })
            };
            let expected: Vec<bool> = positions.map(read).collect();
            channel.end_slot(&medium, |place| Some(drives[place]));
            assert_eq!(
                channel.reads().map(|(_, read)| read).collect::<Vec<_>>(),
                expected,
                "seed {seed}, slot {number}"
            );
        }
    }
}

#[test]
fn tasks_side_by_side_run_in_order_of_time_however_the_run_is_cut() {
    for stride in [1, 7, 1000] {
        let mut job = Job::new(&stage(1, u64::MAX), async |medium| {
            let log = RefCell::new(Vec::new());
            let tick = async |period: Time| {
                for _ in 0..3 {
                    medium.wait(period).await;
                    log.borrow_mut().push(medium.now());
                }
            };
            let pair = async |periods: [Time; 2]| medium.together(periods.map(&tick)).await;
            medium.together([[5, 3], [4, 10]].map(&pair)).await;
            assert_eq!(*log.borrow(), [3, 4, 5, 6, 8, 9, 10, 10, 12, 15, 20, 30]);
            Record::default()
        });
        while matches!(job.run(job.now() + stride), Halt::Reached) {}
        assert_eq!(job.now(), 30);
    }
}

#[test]
fn a_job_without_end_stops_at_the_limit_of_events() {
    let mut job = Job::new(&stage(1, 100), async |medium| {
        let spin = async || loop {
            medium.count_events(1);
            medium.wait(1).await;
        };
        medium.together([spin(), spin()]).await;
        Record::default()
    });
    assert!(matches!(job.run(Time::MAX), Halt::Limit));
    assert_eq!(job.now(), 50);
}
