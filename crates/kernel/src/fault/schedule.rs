//! When a fault strikes.

use faultgap_settings::{Duration, Files, Problem, ProblemKind, Value, Within, read, write};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Time,
    link::{Delay, Latency},
};

/// The keys that every fault has, beside `kind`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Timing {
    /// A name for `sweep` and for the results. The fault's draws follow it. By default its kind, then `kind-2` and
    /// so on.
    pub name: Option<String>,
    /// When it first strikes: a time, a distribution of times, or by default `settled`, which is once the faults
    /// before it in the list are over and the network has settled.
    #[schemars(with = "Option<WhenSchema>")]
    pub at: Option<Value>,
    /// The time from one strike to the next: a duration, a distribution or `settled`.
    #[schemars(with = "Option<WhenSchema>")]
    pub every: Option<Value>,
    /// How many times it strikes. By default once, or up to the horizon if `every` is given.
    pub count: Option<u64>,
    /// Whether a strike may miss. Otherwise a miss leaves the cell's expectations not shown.
    pub optional: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum At {
    /// A time since the start.
    Time(Duration),
    /// One that each trial draws.
    Drawn(Delay),
    Settled,
}

struct WhenSchema;

impl JsonSchema for WhenSchema {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "When".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"anyOf": [{"const": "settled"}, generator.subschema_for::<Latency>()]})
    }
}

#[derive(Clone, Debug)]
pub enum Every {
    Gap(Delay),
    /// Once the last strike is over and the network has settled.
    Settled,
}

/// A checked [`Timing`].
#[derive(Clone, Debug)]
pub struct Schedule {
    pub at: At,
    pub every: Every,
    /// `None` goes on to the horizon.
    pub count: Option<u64>,
}

impl Timing {
    pub const KEYS: [&str; 5] = ["name", "at", "every", "count", "optional"];

    pub fn prepare(&self, horizon: Time, files: &Files) -> Result<Schedule, Problem> {
        let (at, gap) = (read_when(&self.at).within("at")?, read_when(&self.every).within("every")?);
        let count = self.count.or(self.every.is_none().then_some(1));
        let too_late = |key: &str, what: &str| {
            Problem::at(key, format!("{what} is not before the horizon, {}", Duration(horizon)))
                .hint("strike earlier, or raise `horizon`")
        };
        let first = at.as_ref().map_or(0, |at| at.shortest().0);
        match (&gap, count) {
            _ if first >= horizon => return Err(too_late("at", &Duration(first).to_string())),
            (_, Some(0)) => {
                return Err(Problem::at("count", "must be at least 1").hint("or remove the fault"));
            }
            (_, Some(1)) if self.every.is_some() => return Err(Problem::unused("every", "`count` is 1")),
            (Some(gap), Some(count))
                if gap.shortest().0.saturating_mul(count - 1).saturating_add(first) >= horizon =>
            {
                return Err(too_late("count", &format!("the last of {count} strikes")));
            }
            _ => {}
        }
        let every = gap.map(|gap| gap.prepare(files)).transpose().within("every")?;
        let at = match at {
            Some(Latency::Constant(time)) => At::Time(time),
            Some(times) => At::Drawn(times.prepare(files).within("at")?),
            None => At::Settled,
        };
        Ok(Schedule { at, every: every.map_or(Every::Settled, Every::Gap), count })
    }

    /// The keys with their defaults filled in.
    pub fn resolved(&self, schedule: &Schedule) -> Value {
        write(&Self {
            at: self.at.clone().or_else(|| Some("settled".into())),
            count: schedule.count,
            ..self.clone()
        })
    }
}

/// `None` for `settled`.
fn read_when(written: &Option<Value>) -> Result<Option<Latency>, Problem> {
    let is_settled = |written: &Value| *written == "settled" || written["kind"] == "settled";
    written.as_ref().filter(|written| !is_settled(written)).map(read).transpose().map_err(offer_settled)
}

fn offer_settled(problem: Problem) -> Problem {
    if problem.path.is_empty() && problem.kind == ProblemKind::UnknownName {
        problem.hint("write a duration, a distribution such as {kind: exponential, mean: 1s}, or settled")
    } else {
        problem
    }
}

impl Schedule {
    pub fn waits_for_settling(&self) -> bool {
        self.at == At::Settled || (matches!(self.every, Every::Settled) && self.count != Some(1))
    }
}
