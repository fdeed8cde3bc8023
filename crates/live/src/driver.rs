//! The live event loop: the wall clock says what is due, and sockets carry it.

use std::{
    cell::RefCell,
    rc::Rc,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use faultgap_kernel::{
    Departure, Due, Ending, Halt, Parcel, Record, Relay, Stage, Status, Subject, System, Time,
    fault::Disturbance,
};
use faultgap_topology::Graph;

use crate::{
    LiveCounters, Sockets,
    in_flight::{InFlight, SentDatagram},
    sockets::{LARGEST_DATAGRAM, Received},
};

/// Datagrams sent before the sockets are read again. Far fewer than fill a socket's buffer.
const BURST: u32 = 32;
/// Tokio's timers can be this late, which is much of a latency. The thread's own sleep covers the rest of a wait.
const COARSE: Duration = Duration::from_millis(2);
const LONGEST_WAIT: Duration = Duration::from_millis(10);

struct LiveSystem {
    system: Box<dyn System>,
    graph: Arc<Graph>,
    sockets: Sockets,
    /// Each parcel with the time at which it was due.
    in_flight: InFlight<(Parcel, Time)>,
    /// Datagrams sent since the sockets were last read.
    burst: u32,
    start: Instant,
    counters: Rc<RefCell<LiveCounters>>,
    interrupt: Arc<AtomicBool>,
}

impl Sockets {
    /// Starts the clock of `system`, which must have a relay. Once `interrupt` is set, the trial fails.
    pub fn carry(
        self,
        system: Box<dyn System>,
        stage: &Stage,
        counters: Rc<RefCell<LiveCounters>>,
        interrupt: Arc<AtomicBool>,
    ) -> Box<dyn System> {
        let (graph, in_flight, start) = (stage.graph.clone(), InFlight::new(), Instant::now());
        Box::new(LiveSystem { system, graph, sockets: self, in_flight, burst: 0, start, counters, interrupt })
    }
}

impl LiveSystem {
    fn relay(&mut self) -> &mut dyn Relay {
        self.system.relay().expect("only a system with a relay is carried")
    }

    fn read_clock(&mut self) -> Time {
        let now = self.start.elapsed().as_nanos() as Time;
        self.relay().set_clock(now);
        now
    }

    fn drive(&mut self, until: Time) -> Result<Halt, String> {
        let status = self.system.status();
        while !self.interrupt.load(Ordering::Relaxed) {
            if let Some(halt) = self.relay().halt() {
                return Ok(halt);
            }
            if self.system.status() != status {
                return Ok(Halt::Changed);
            }
            let now = self.read_clock();
            if let Some(received) = self.sockets.take() {
                self.receive(&received)?;
            } else if let Some((parcel, _)) = self.in_flight.expire(now) {
                self.counters.borrow_mut().lost += 1;
                self.relay().lose(parcel);
            } else if self.burst == BURST {
                self.listen(Duration::ZERO)?;
            } else if let Some(due) = self.relay().step(until.min(now + 1)).map_err(unfit)? {
                self.dispatch(due, now)?;
            } else if now >= until {
                return Ok(Halt::Reached);
            } else {
                let next = self.relay().next_due().map_or(until, |due| due.min(until));
                self.idle(Duration::from_nanos(next.saturating_sub(now)))?;
            }
        }
        Err("interrupted".into())
    }

    fn dispatch(&mut self, Due { time, departure }: Due, now: Time) -> Result<(), String> {
        let mut counters = self.counters.borrow_mut();
        let Some(Departure { parcel, link, bytes }) = departure else {
            counters.note_lateness(now - time);
            return Ok(());
        };
        let (sender, node) = (self.graph.source(link), self.graph.target(link));
        let from = self.sockets.addresses()[sender as usize];
        let datagram =
            self.in_flight.wrap(&bytes, SentDatagram { payload: (parcel, time), from, node, sent: now });
        if datagram.len() > LARGEST_DATAGRAM {
            return Err(format!("a message of {} bytes does not fit in a datagram", bytes.len()));
        }
        self.burst += 1;
        counters.datagrams += 1;
        self.sockets.send(sender, node, datagram).map_err(|error| format!("cannot send on loopback: {error}"))
    }

    fn idle(&mut self, span: Duration) -> Result<(), String> {
        if self.in_flight.is_empty() && span <= COARSE {
            thread::sleep(span);
            return Ok(());
        }
        self.listen(span.saturating_sub(COARSE).min(LONGEST_WAIT))
    }

    fn listen(&mut self, timeout: Duration) -> Result<(), String> {
        self.burst = 0;
        self.in_flight.note_reading();
        self.sockets.wait(timeout).map_or(Ok(()), |received| self.receive(&received))
    }

    fn receive(&mut self, received: &Received) -> Result<(), String> {
        let Some(((parcel, due), message)) = self.in_flight.unwrap(received) else {
            self.counters.borrow_mut().rejected += 1;
            return Ok(());
        };
        let now = self.read_clock();
        self.counters.borrow_mut().note_lateness(now - due);
        self.relay().arrive(parcel, message).map_err(unfit)
    }
}

fn unfit(error: impl std::fmt::Display) -> String {
    format!("the protocol's messages do not survive the wire format, postcard: {error}")
}

impl System for LiveSystem {
    fn now(&self) -> Time {
        self.system.now()
    }

    fn status(&self) -> Status {
        self.system.status()
    }

    fn start(&mut self) {
        self.system.start();
    }

    fn run(&mut self, until: Time) -> Halt {
        self.drive(until).unwrap_or_else(|reason| {
            self.counters.borrow_mut().failure = Some(reason);
            Halt::Limit
        })
    }

    fn disturb(&mut self, disturbance: Disturbance) {
        self.system.disturb(disturbance);
    }

    fn subject(&mut self) -> &mut dyn Subject {
        self.system.subject()
    }

    fn measure(&mut self, ending: &Ending, record: &mut Record) {
        self.system.measure(ending, record);
    }
}
