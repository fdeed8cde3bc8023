//! Shares the machine among trials of different sizes.

use std::sync::{Condvar, Mutex};

/// So fine that rounding never makes room for one more socket.
const WHOLE: u64 = 1 << 48;

#[derive(Default)]
pub struct Gate {
    /// Held by the next to enter, so that small trials do not keep a large one waiting.
    turn: Mutex<()>,
    taken: Mutex<u64>,
    freed: Condvar,
}

/// A share of the machine, until it is dropped.
pub struct Pass<'a> {
    gate: &'a Gate,
    share: u64,
}

impl Gate {
    /// Waits until there is room for a trial of which `at_once` would fill the machine.
    pub fn enter(&self, at_once: usize) -> Pass<'_> {
        let share = WHOLE / at_once as u64;
        let _turn = self.turn.lock().expect("holders do not panic");
        let taken =
            self.taken.lock().and_then(|taken| self.freed.wait_while(taken, |taken| *taken + share > WHOLE));
        *taken.expect("holders do not panic") += share;
        Pass { gate: self, share }
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        *self.gate.taken.lock().expect("holders do not panic") -= self.share;
        self.gate.freed.notify_one();
    }
}
