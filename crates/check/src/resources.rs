//! What one check may use. Its threads are those of the rayon pool in which it is called.

use rayon::prelude::*;

use crate::{Limits, Machine, Watch};

#[derive(Clone, Copy)]
pub struct Resources<'a> {
    /// Makes a machine afresh. Each thread needs its own, and so does each test, since rules that fail stay so.
    pub machine: &'a (dyn Fn() -> Machine + Sync),
    pub limits: Limits,

    pub watch: Watch<'a>,
}

impl Resources<'_> {
    /// Maps the items with `machine`, or if that `is_much` work then with others like it, on several threads.
    pub(crate) fn share<T: Sync, U: Send>(
        self,
        machine: &mut Machine,
        is_much: bool,
        items: &[T],
        work: impl Fn(&mut Machine, &T) -> U + Sync,
    ) -> Vec<U> {
        if rayon::current_num_threads() == 1 || !is_much {
            return items.iter().map(|item| work(machine, item)).collect();
        }
        items.par_iter().with_max_len(1).map(|item| work(&mut (self.machine)(), item)).collect()
    }
}
