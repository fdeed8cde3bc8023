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
    /// When it first strikes.
    pub at: At,
    /// The time from one strike to the next: a duration, a distribution or `settled`.
    #[schemars(with = "Option<EverySchema>")]
    pub every: Option<Value>,
    /// How many times it strikes. By default once, or up to the horizon if `every` is given.
    pub count: Option<u64>,
    /// Whether a strike may miss. Otherwise a miss leaves the cell's expectations not shown.
    pub optional: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum At {
    /// A time since the start.
    #[serde(rename = "_scalar")]
    Time(Duration),
    /// Once the faults before it in the list are over and the network has settled.
    #[default]
    Settled,
}

struct EverySchema;

impl JsonSchema for EverySchema {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Every".into()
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
        let gap = self.every.as_ref().filter(|every| read::<At>(every) != Ok(At::Settled));
        let gap: Option<Latency> = gap.map(read).transpose().map_err(offer_settled).within("every")?;
        let count = self.count.or(self.every.is_none().then_some(1));
        let too_late = |key: &str, what: &str| {
            Problem::at(key, format!("{what} is not before the horizon, {}", Duration(horizon)))
                .hint("strike earlier, or raise `horizon`")
        };
        let first = if let At::Time(time) = self.at { time.0 } else { 0 };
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
        Ok(Schedule { at: self.at, every: every.map_or(Every::Settled, Every::Gap), count })
    }

    /// The keys with their defaults filled in.
    pub fn resolved(&self, schedule: &Schedule) -> Value {
        write(&Self { count: schedule.count, ..self.clone() })
    }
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
