//! A script's rule for messages, which `world:intercept` puts in force.

use std::rc::Rc;

use faultgap_kernel::whereabouts;
use faultgap_kernel::{
    Stream,
    fault::{Passage, Verdict},
};

use super::{graph, world::Session};
use crate::{
    data::{from_setting, millis},
    random::{self, RANDOM},
    vm::{Answer, Handler, Host, Result, ValueRef, Values},
};

/// `number` is what the script knows the rule by.
#[inline(always)]
pub fn judge(session: &Rc<Session>, number: u32, rule: &Handler, passage: &mut Passage) -> Verdict {
    let verdict = session.compiled.borrow_mut().judge(&session.vm, number, passage);
    verdict.unwrap_or_else(|| interpret(session, rule, passage))
}

#[inline(never)]
fn interpret(session: &Rc<Session>, rule: &Handler, passage: &mut Passage) -> Verdict {
    crate::compiled::count_interpreted();
    let (sender, receiver) = (passage.sender(), passage.receiver());
    whereabouts::set_node(Some(sender));
    let arguments = [sender.into(), receiver.into(), millis(passage.now).into(), passage.heartbeat.into()];
    let host = &mut PassageHost { session, draws: passage.draws(), passage };
    session.vm.call(rule, arguments, host, |results| verdict(results.get(0))).unwrap_or_else(|| {
        let session = session.clone();
        passage.then(move |world| session.report(world));
        Verdict::Pass
    })
}

#[inline]
fn verdict(answer: ValueRef) -> Result<Verdict> {
    Ok(match answer {
        ValueRef::Nil => Verdict::Pass,
        ValueRef::Number(_) => Verdict::Delay(answer.span("a delay")?),
        ValueRef::Text(b"drop") => Verdict::Drop,
        ValueRef::Text(b"duplicate") => Verdict::Duplicate,
        ValueRef::Text(b"garble") => Verdict::Garble,
        _ => return Err(answer.is_not("the verdict", "nil, a delay, \"drop\", \"duplicate\" or \"garble\"")),
    })
}

struct PassageHost<'a, 'p> {
    session: &'a Rc<Session>,
    passage: &'a mut Passage<'p>,
    draws: Stream,
}

impl Host for PassageHost<'_, '_> {
    fn serve(&mut self, function: &'static str, arguments: Values) -> Result<Answer> {
        match function {
            RANDOM => random::draw(arguments, &mut self.draws),
            "now" => Ok(millis(self.passage.now).into()),
            "contents" => {
                arguments.spend(super::world::ACTION);
                from_setting(arguments.lua, &self.passage.contents()).map(Answer::Value)
            }
            "after" => {
                let (delay, action) = self.session.later(arguments.of_method("world", function)?)?;
                self.passage.then(move |world| world.after(delay, action));
                Ok(Answer::Nothing)
            }
            _ if graph::METHODS.contains(&function) => graph::serve(self.passage.graph, function, arguments),
            _ => Err(format!(
                "`{function}` cannot be used while a message is being sent; put it in `world:after(0, function() ... end)`"
            )
            .into()),
        }
    }
}
