//! What a node of a process can do while one of its handlers runs.

use std::cell::RefCell;

use faultgap_process::{Draws, Outbox, Timer};
use faultgap_rules::Node;
use rand::RngExt;

use super::{
    declaration::{Function, NUMBERED_TIMERS},
    frame::Frame,
    messages::{ScriptMessage, place_among},
};
use crate::{
    data::millis,
    notes::tell,
    random::{self, RANDOM},
    vm::{Answer, Host, Result, ValueRef, Values, unavailable},
};

const STEPS_PER_MESSAGE: usize = 8;

pub struct Methods<'a> {
    pub frame: &'a Frame,
    pub node: Node,
    pub out: &'a mut dyn Outbox<ScriptMessage>,
}

impl Methods<'_> {
    /// Says so if there is no `handler` for what will come of the `act`.
    fn note_if_missing(&self, handler: Function, act: &str) {
        if !self.frame.definition.has(handler) {
            tell(format!("the process {act}, but has no `{}`, so nothing comes of it", handler.name()));
        }
    }

    #[inline]
    fn timer(&self, given: ValueRef) -> Result<Timer> {
        match (self.frame.definition.timers, given) {
            ([], ValueRef::Text(_)) => {
                Err(format!("there is no timer {given}: list the names in `timers`").into())
            }
            ([], _) => given.ordinal("the timer", NUMBERED_TIMERS),
            (names, _) => Ok(place_among(names.iter().copied(), given, "timer")? as Timer),
        }
    }
}

impl Host for Methods<'_> {
    fn serve(&mut self, function: &'static str, arguments: Values) -> Result<Answer> {
        let (kinds, own) = (&self.frame.kinds, || arguments.of_method("node", function));
        match function {
            RANDOM => {
                return Ok(match random::bounds(arguments)? {
                    Some((least, most)) => self.out.draw(least..=most) as f64,
                    None => self.out.draws().random::<f64>(),
                }
                .into());
            }
            "send" => {
                let port = own()?.get(0).ordinal("the port", self.node.degree)?;
                arguments.spend(STEPS_PER_MESSAGE);
                let message = kinds.compose(own()?.rest())?;
                self.note_if_missing(Function::OnMessage, "sends a message");
                self.out.send(port, message);
            }
            "broadcast" => {
                arguments.spend(STEPS_PER_MESSAGE * self.node.degree as usize);
                let message = kinds.compose(own()?)?;
                self.note_if_missing(Function::OnMessage, "sends a message");
                self.out.broadcast(message);
            }
            "set_timer" => {
                let (timer, delay) = (self.timer(own()?.get(0))?, own()?.get(1).span("the delay")?);
                self.note_if_missing(Function::OnTimer, "sets a timer");
                self.out.set_timer(timer, delay);
            }
            "cancel_timer" => self.out.cancel_timer(self.timer(own()?.get(0))?),
            "now" => return Ok(millis(self.out.now()).into()),
            "read_clock" => return Ok(millis(self.out.clock()).into()),
            _ => return Err(unavailable(function)),
        }
        Ok(Answer::Nothing)
    }
}

/// `init` may draw, but not act.
impl Host for Draws<'_> {
    fn serve(&mut self, function: &'static str, arguments: Values) -> Result<Answer> {
        if function == RANDOM {
            random::draw(arguments, &mut self.stream())
        } else {
            Err(unavailable(function))
        }
    }
}

/// Gives the draws that have already been made, before `host` makes any.
pub struct Repeating<'a, H> {
    pub drawn: &'a RefCell<std::vec::IntoIter<f64>>,
    pub host: &'a mut H,
}

impl<H: Host> Host for Repeating<'_, H> {
    #[inline]
    fn serve(&mut self, function: &'static str, arguments: Values) -> Result<Answer> {
        let drawn = (function == RANDOM).then(|| self.drawn.borrow_mut().next()).flatten();
        drawn.map_or_else(|| self.host.serve(function, arguments), |number| Ok(number.into()))
    }
}
