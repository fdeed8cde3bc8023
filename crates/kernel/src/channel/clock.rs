//! Simulated time for `async` code. Nothing here waits for real: a future that yields says when it wants to go on.

use std::{
    cell::Cell,
    pin::Pin,
    task::{Context, Poll, Waker},
};

use crate::{
    Time,
    queue::{Event, Queue},
};

#[derive(Default)]
pub struct Clock {
    pub now: Cell<Time>,
    /// When the future that has just yielded wants to go on.
    pub wake: Cell<Time>,
    /// Nothing else is due before this, so a wait that ends sooner need not yield.
    pub free_until: Cell<Time>,
    /// A limit has been reached, so every wait yields.
    pub stopped: Cell<bool>,
}

impl Clock {
    #[inline]
    pub fn until(&self, time: Time) -> impl Future<Output = ()> {
        let mut yielded = false;
        std::future::poll_fn(move |_| {
            if yielded || (time < self.free_until.get() && !self.stopped.get()) {
                self.now.set(time);
                return Poll::Ready(());
            }
            yielded = true;
            self.wake.set(time);
            Poll::Pending
        })
    }

    /// Runs the tasks side by side, in order of time and then of their places.
    pub async fn together<F: Future>(&self, tasks: impl IntoIterator<Item = F>) -> Vec<F::Output> {
        let mut tasks: Vec<_> = tasks.into_iter().map(Box::pin).collect();
        let mut outputs: Vec<_> = tasks.iter().map(|_| None).collect();
        let mut queue = Queue::reused();
        (0..tasks.len() as u32)
            .for_each(|lane| queue.push(Event { time: self.now.get(), lane, target: 0, payload: 0 }));
        while let Some(event) =
            queue.pop().or_else(|| queue.next_batch(Time::MAX, usize::MAX).then(|| queue.pop())?)
        {
            self.until(event.time).await;
            let free_until = self.free_until.replace(0);
            match resume(tasks[event.lane as usize].as_mut()) {
                Poll::Ready(output) => outputs[event.lane as usize] = Some(output),
                Poll::Pending => queue.push(Event { time: self.wake.get(), ..event }),
            }
            self.free_until.set(free_until);
        }
        queue.recycle();
        outputs.into_iter().flatten().collect()
    }
}

#[inline]
pub fn resume<F: Future + ?Sized>(task: Pin<&mut F>) -> Poll<F::Output> {
    task.poll(&mut Context::from_waker(Waker::noop()))
}
