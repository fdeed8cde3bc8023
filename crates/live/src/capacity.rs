//! How many nodes, and how many trials at once, this machine can take.

use std::thread;

/// Sockets open at once. More would take most of the system's ephemeral ports.
pub const MOST_NODES: u32 = 10_000;
/// For the standard streams, the result's files and whatever the process inherited.
const SPARE_DESCRIPTORS: u64 = 32;
/// For each trial's reactor.
const REACTOR_DESCRIPTORS: u64 = 4;
/// Keeps the cores mostly idle, so that an event seldom waits for another trial's.
const EVENTS_PER_CORE_SECOND: f64 = 10_000.0;
const MOST_TRIALS_PER_CORE: f64 = 16.0;

/// What one trial takes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    pub nodes: u32,
    /// Datagrams and timers.
    pub events_per_second: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    pub descriptors: u64,
    cores: usize,
}

impl Capacity {
    /// Raises the process's soft limit on descriptors as far as is useful and allowed.
    pub fn claim() -> std::io::Result<Self> {
        let descriptors = rlimit::increase_nofile_limit(2 * u64::from(MOST_NODES))?;
        Ok(Self { descriptors, cores: thread::available_parallelism().map_or(1, usize::from) })
    }

    /// The least limit on descriptors under which one trial can run.
    pub fn descriptors_for(nodes: u32) -> u64 {
        u64::from(nodes) + REACTOR_DESCRIPTORS + SPARE_DESCRIPTORS
    }

    /// How many trials can have their sockets open at once.
    pub fn possible_trials(self, nodes: u32) -> usize {
        let each = u64::from(nodes) + REACTOR_DESCRIPTORS;
        let by_descriptors = self.descriptors.saturating_sub(SPARE_DESCRIPTORS) / each;
        by_descriptors.min((MOST_NODES / nodes.max(1)).into()) as usize
    }

    /// How many can run at once without delaying each other.
    pub fn punctual_trials(self, demand: Demand) -> usize {
        let per_core = (EVENTS_PER_CORE_SECOND / demand.events_per_second).min(MOST_TRIALS_PER_CORE);
        ((per_core * self.cores as f64) as usize).max(1).min(self.possible_trials(demand.nodes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stated_need_for_descriptors_is_exact() {
        let capacity = |descriptors| Capacity { descriptors, cores: 2 };
        assert_eq!(capacity(Capacity::descriptors_for(256)).possible_trials(256), 1);
        assert_eq!(capacity(Capacity::descriptors_for(256) - 1).possible_trials(256), 0);
        assert_eq!(capacity(u64::MAX).possible_trials(MOST_NODES + 1), 0);
    }

    #[test]
    fn the_scarcer_of_cores_and_descriptors_decides() {
        let trials = |descriptors, events_per_second| {
            Capacity { descriptors, cores: 4 }.punctual_trials(Demand { nodes: 100, events_per_second })
        };
        assert_eq!([trials(20_000, 0.0), trials(20_000, 5e3), trials(20_000, 1e6)], [64, 8, 1]);
        assert_eq!(trials(256, 0.0), 2);
    }
}
