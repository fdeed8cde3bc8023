//! The transports' options. Default timers are multiples of the mean latency over all links.

use faultgap_kernel::{Time, link::Links};
use faultgap_settings::{Duration, Problem};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The least number of retries without progress after which an attempt is dropped.
pub const STALL: u32 = 64;
/// A ticket's trailing zeros double that number, up to this many times.
pub const STALL_DOUBLINGS: u32 = 6;

/// The options of `atomic`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct AtomicSettings {
    /// The longest that an enabled node waits before it tries to move. By default, 2 mean latencies.
    backoff: Option<Duration>,
    /// How often an unanswered frame is sent again. By default, 4 mean latencies, or more if one link is far slower.
    retry: Option<Duration>,
    /// How often each node repeats its state. By default, 10 mean latencies.
    heartbeat: Option<Duration>,
    /// How nodes learn of crashes.
    detector: Detector,
    /// Whether to fail the trial if a move that no fault has touched read anything but the true states.
    audit: bool,
    /// Whether to simulate even the heartbeats that change nothing. Only `events` differs.
    every_heartbeat: bool,
}

/// The options of `cached`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct CachedSettings {
    /// The longest that an enabled node waits before it moves. By default, 2 mean latencies.
    backoff: Option<Duration>,
    /// How often each node repeats its state. By default, 10 mean latencies.
    heartbeat: Option<Duration>,
    /// How nodes learn of crashes.
    detector: Detector,
    /// Whether to simulate even the heartbeats that change nothing. Only `events` differs.
    every_heartbeat: bool,
}

/// A failure detector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Detector {
    /// Nodes never learn of a crash.
    #[default]
    None,
    /// A silent neighbour is taken for dead until it is heard again.
    Timeout {
        /// For how many of the node's own heartbeats it may be silent.
        #[serde(default = "usual_patience")]
        heartbeats: u32,
    },
}

fn usual_patience() -> u32 {
    20
}

/// Checked options of either transport.
#[derive(Clone, Copy, Debug)]
pub struct Parameters {
    pub(crate) atomic: bool,
    pub(crate) backoff: Time,
    pub(crate) retry: Time,
    pub(crate) heartbeat: Time,
    /// The detector's limit.
    pub(crate) patience: Option<u32>,
    pub(crate) audit: bool,
    /// The longest delay, if idle heartbeats can be skipped.
    pub(crate) skip_within: Option<Time>,
}

impl Parameters {
    /// The same, with even the heartbeats that change nothing really sent.
    pub fn with_every_heartbeat(self) -> Self {
        Self { skip_within: None, ..self }
    }
}

fn timer(setting: &mut Option<Duration>, key: &str, units: u64, links: &Links) -> Result<Time, Problem> {
    Ok(setting.get_or_insert(Duration(units * links.unit()).min(Duration::MAX)).positive(key)?.0)
}

impl CachedSettings {
    pub(crate) fn prepare(
        &mut self,
        links: &Links,
        warnings: &mut Vec<Problem>,
    ) -> Result<Parameters, Problem> {
        let backoff = timer(&mut self.backoff, "backoff", 2, links)?;
        if backoff < links.unit() {
            let message = "`backoff` is below the mean latency, so neighbours will often collide";
            warnings.push(Problem::at("execution.backoff", message));
        }
        let patience = match self.detector {
            Detector::None => None,
            Detector::Timeout { heartbeats: 0 | 1 } => {
                return Err(Problem::at(
                    "detector.heartbeats",
                    "must be at least 2, or every neighbour is suspected",
                ));
            }
            Detector::Timeout { heartbeats } => Some(heartbeats),
        };
        let heartbeat = timer(&mut self.heartbeat, "heartbeat", 10, links)?;
        let skip_within = links.independent_within().filter(|_| !self.every_heartbeat && patience.is_none());
        Ok(Parameters { atomic: false, backoff, retry: 0, heartbeat, patience, audit: false, skip_within })
    }
}

impl AtomicSettings {
    pub(crate) fn prepare(
        &mut self,
        links: &Links,
        warnings: &mut Vec<Problem>,
    ) -> Result<Parameters, Problem> {
        let Self { backoff, heartbeat, detector, audit, every_heartbeat, .. } = *self;
        let mut shared = CachedSettings { backoff, heartbeat, detector, every_heartbeat };
        let parameters = shared.prepare(links, warnings)?;
        (self.backoff, self.heartbeat) = (shared.backoff, shared.heartbeat);
        if audit && parameters.patience.is_some() {
            return Err(Problem::at("audit", "a false suspicion would fail the audit")
                .hint("with a detector, watch the column `wrong_moves` instead"));
        }
        let round_trip = Duration(2 * links.slowest_mean());
        // One slow link among many fast ones hardly moves the mean, and attempts must still get across it.
        let usual = Duration((4 * links.unit()).max(round_trip.0.div_ceil(STALL.into())));
        let retry = self.retry.get_or_insert(usual.min(Duration::MAX)).positive("retry")?.0;
        let slow = |verdict: &str| {
            Problem::at(
                "retry",
                format!("a link's round trip of {round_trip} is {verdict} retries of {}", Duration(retry)),
            )
            .hint("raise `execution.retry`")
        };
        match round_trip.0 / retry {
            retries if retries > u64::from(STALL << STALL_DOUBLINGS) => {
                return Err(slow("longer than any attempt lasts, with"));
            }
            retries if retries > u64::from(STALL) => {
                warnings.push(slow("longer than most attempts last, with").within("execution"))
            }
            _ => {}
        }
        Ok(Parameters { atomic: true, retry, audit, ..parameters })
    }
}
