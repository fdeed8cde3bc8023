//! The key `for`.

use faultgap_kernel::{
    Time,
    fault::{RuleId, Target, World},
    link::{Delay, Latency},
};
use faultgap_settings::{Problem, Within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A duration, or a distribution from which each strike draws one for all its victims.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Span {
    written: Latency,
    #[serde(skip)]
    delay: Option<Delay>,
}

impl Span {
    pub fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        self.delay = Some(self.written.prepare(target.files).within("for")?);
        Ok(())
    }

    /// No strike lasts longer, if there is such a bound.
    pub fn longest(&self) -> Option<Time> {
        self.delay.as_ref()?.longest
    }

    pub fn draw(&self, world: &mut World) -> Time {
        match self.written {
            Latency::Constant(span) => span.0,
            _ => self.delay.as_ref().expect("the fault was prepared").sample(&mut world.draws()),
        }
    }
}

pub fn prepare(span: &mut Option<Span>, target: &Target) -> Result<(), Problem> {
    span.as_mut().map_or(Ok(()), |span| span.prepare(target))
}

/// How long this strike lasts. `None` is for ever.
pub fn draw(span: &Option<Span>, world: &mut World) -> Option<Time> {
    span.as_ref().map(|span| span.draw(world))
}

/// When a strike that begins now is over.
pub fn draw_end(span: &Option<Span>, world: &mut World) -> Time {
    draw(span, world).map_or(Time::MAX, |span| world.now() + span)
}

pub fn end_after(world: &mut World, span: Option<Time>, end: impl FnOnce(&mut World) + 'static) {
    if let Some(span) = span {
        world.after(span, end);
    }
}

pub fn lift_after(world: &mut World, span: Option<Time>, rule: RuleId) {
    end_after(world, span, move |world| world.lift(rule));
}
