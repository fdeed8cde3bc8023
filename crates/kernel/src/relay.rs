//! Lets another clock drive a simulation, and another network carry its messages.
//!
//! The kernel still draws each message's fate, and keeps the timers and the faults. But a message that is due is
//! handed out as bytes, and reaches its handler only when those bytes are handed back.

use faultgap_topology::LinkId;

use crate::{
    Halt, Process, Simulation, Status, Time,
    network::{NODE_MASK, TIMER_LANE, UNCOUNTED},
    queue::Event,
    trace::Cause,
};

/// Stands for a message that is away. It must be given back, to [`Relay::arrive`] or [`Relay::lose`].
#[derive(Debug)]
pub struct Parcel(usize);

/// A message that has served its latency.
pub struct Departure {
    pub parcel: Parcel,
    pub link: LinkId,
    pub bytes: Vec<u8>,
}

/// An event that [`Relay::step`] has taken.
pub struct Due {
    pub time: Time,
    /// `None` if the kernel has dealt with it, as with a timer.
    pub departure: Option<Departure>,
}

/// Takes the place of [`System::run`](crate::System::run).
pub trait Relay {
    /// Moves the clock forward. Handlers run at this time, however late that makes them.
    fn set_clock(&mut self, now: Time);

    /// A time before which nothing is due. To be asked when [`Self::step`] has just found nothing.
    fn next_due(&self) -> Option<Time>;

    /// Why no more may run for now. To be asked after every event.
    fn halt(&mut self) -> Option<Halt>;

    /// Takes the first event that is due before `until`, if there is one.
    fn step(&mut self, until: Time) -> Result<Option<Due>, postcard::Error>;

    /// Decodes a message, and gives it to its receiver.
    fn arrive(&mut self, parcel: Parcel, bytes: &[u8]) -> Result<(), postcard::Error>;

    fn lose(&mut self, parcel: Parcel);
}

impl<P: Process> Simulation<P> {
    /// Goes through the simulator's own loop, so that handlers are compiled once and faults apply as ever.
    fn handle_now(&mut self, event: Event) {
        self.network.queue.cut_in(Event { time: self.network.now, ..event });
        self.run_batch(Status::Busy);
    }
}

impl<P: Process> Relay for Simulation<P> {
    fn set_clock(&mut self, now: Time) {
        (self.network.now, self.network.next_lane) = (now.max(self.network.now), 0);
    }

    fn next_due(&self) -> Option<Time> {
        self.network.queue.earliest()
    }

    fn halt(&mut self) -> Option<Halt> {
        match std::mem::take(&mut self.network.link_layer.conditions.rules.calls) {
            calls if calls.is_empty() => (self.allowance() == 0).then_some(Halt::Limit),
            calls => Some(Halt::Called(calls)),
        }
    }

    fn step(&mut self, until: Time) -> Result<Option<Due>, postcard::Error> {
        self.requeue_released();
        self.network.queue.next_batch(until, 1);
        let Some(mut event) = self.network.queue.pop() else { return Ok(None) };
        // A message for a paused node waits here, or it would travel twice.
        if event.lane & TIMER_LANE != 0 || self.network.is_paused(event.target & NODE_MASK) {
            self.handle_now(event);
            return Ok(Some(Due { time: event.time, departure: None }));
        }
        let message = self.network.unpack(event.payload);
        event.payload = self.network.pack(|| message.clone());
        let parcel = Parcel(self.away.insert(event));
        let departure = Departure { parcel, link: event.lane, bytes: postcard::to_allocvec(&message)? };
        Ok(Some(Due { time: event.time, departure: Some(departure) }))
    }

    fn arrive(&mut self, parcel: Parcel, bytes: &[u8]) -> Result<(), postcard::Error> {
        let message = postcard::from_bytes(bytes)?;
        let event = self.away.remove(parcel.0);
        self.network.unpack(event.payload);
        let payload = self.network.pack(|| message);
        self.handle_now(Event { payload, ..event });
        Ok(())
    }

    fn lose(&mut self, parcel: Parcel) {
        let (event, now) = (self.away.remove(parcel.0), self.network.now);
        self.network.link_layer.drop_copy(event.lane, now, event.target & UNCOUNTED != 0, Cause::Loss);
        let message = self.open(event);
        self.process.on_discard(event.lane, message);
    }
}
