//! An event, and whether it has happened in a trial.

use faultgap_campaign::{Cell, Plan, value_of};
use faultgap_metrics::{
    AVAILABILITY, CONTESTED, Kind, LEADERLESS, MOST_LEADERS, Metric, OF_EPISODES, SETTLED, VIOLATED,
};
use faultgap_results::{Manifest, Outcome, Over, Row};
use faultgap_settings::Problem;

/// The metrics that speak of `measure.window` alone, if there is one.
static OF_THE_WINDOW: [&Metric; 4] = [&AVAILABILITY, &LEADERLESS, &CONTESTED, &MOST_LEADERS];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hit {
    No,
    /// Censoring hides it.
    Perhaps,
    Yes,
}

/// A metric of a trial, or of any one of its episodes, is past a value.
#[derive(Clone)]
pub struct RareEvent {
    pub metric: Metric,
    over: Over,
    /// 1 for the values above, and -1 for those below.
    pub sign: f64,
    pub value: f64,
    pub is_inclusive: bool,
    /// The one invariant that is to be broken.
    pub invariant: Option<String>,
    /// The places of the metric among its values, and of `settled` in a row.
    places: (usize, usize),
}

impl RareEvent {
    /// The metric is above `value`, or below it if `sign` is -1.
    pub fn past(manifest: &Manifest, metric: &str, sign: f64, value: f64) -> Result<Self, Problem> {
        let (over, name) = Over::split(metric);
        let columns = if over == Over::Trials { &manifest.metrics } else { &manifest.episode_metrics };
        let metric = *manifest.column(over, name)?;
        let places =
            columns.iter().position(|column| column.is(&metric)).zip(manifest.standard_index(&SETTLED));
        Ok(Self {
            metric,
            over,
            sign,
            value,
            is_inclusive: false,
            invariant: None,
            places: places.expect("both are columns"),
        })
    }

    /// Reads `METRIC > VALUE` or the like, the name of a flag such as `violated`, or that of an invariant.
    pub fn parse(text: &str, plan: &Plan) -> Result<Self, Problem> {
        let (manifest, text) = (&plan.manifest, text.trim());
        let (name, rest) = text.split_at(text.find(['<', '>', '=']).unwrap_or(text.len()));
        let (name, written) = (name.trim(), rest.trim_start_matches(['<', '>', '=']));
        let comparison = &rest[..rest.len() - written.len()];
        let hint =
            "write 'steps > 300' in quotes, with >, >=, < or <=; or `violated`; or the name of an invariant";
        let event = if manifest.invariants.iter().any(|invariant| invariant == text) {
            Self { invariant: Some(text.into()), ..Self::past(manifest, VIOLATED.name, 1.0, 0.0)? }
        } else if name == VIOLATED.name && manifest.invariants.is_empty() {
            return Err(Problem::new("the protocol has no invariants"));
        } else if comparison.is_empty() && Self::past(manifest, name, 1.0, 0.0).is_err() {
            let names = manifest
                .metrics
                .iter()
                .map(|metric| metric.name)
                .chain(manifest.invariants.iter().map(String::as_str));
            return Err(Problem::unknown("metric or invariant", name, names));
        } else {
            let above_zero = Self::past(manifest, name, 1.0, 0.0)?;
            let (is_flag, value) = (above_zero.metric.kind == Kind::Flag, || {
                value_of(&above_zero.metric, &written.trim().into())
            });
            let (sign, value, is_inclusive) = match comparison {
                "" if is_flag => (1.0, 0.0, false),
                "=" | "==" if is_flag => {
                    value().map(|value| (if value == 0.0 { -1.0 } else { 1.0 }, value, true))?
                }
                ">" | ">=" => (1.0, value()?, comparison == ">="),
                "<" | "<=" => (-1.0, value()?, comparison == "<="),
                _ => return Err(Problem::new(format!("`{text}` is not an event")).hint(hint)),
            };
            Self { sign, value, is_inclusive, ..above_zero }
        };
        plan.cells.iter().try_for_each(|cell| cell.check_has(&event.metric, event.over))?;
        Ok(event)
    }

    /// Whether it is that an invariant is broken.
    pub fn is_violation(&self) -> bool {
        self.metric.is(&VIOLATED)
    }

    /// The window that it speaks of, if it speaks of nothing else.
    pub fn window(&self, cell: &Cell) -> Option<(u64, u64)> {
        cell.setup.window.filter(|_| OF_THE_WINDOW.contains(&&self.metric))
    }

    /// The metric's value in a trial, or the least that it can be, and whether the event happened. `repair` is the
    /// repair time up to the trial's end, if the metric is one.
    pub fn judge(&self, cell: &Cell, row: &Row, repair: Option<f64>) -> (f64, Hit) {
        if self.over == Over::Episodes {
            return self.judge_episodes(row);
        }
        let (value, metric) = (row.values[self.places.0], &self.metric);
        let is_hidden = match row.is_censored(self.places.1) {
            _ if self.is_violation() => row.outcome == Outcome::Limit,
            _ if value.is_nan() && metric.kind == Kind::Time => true,
            true if value.is_nan() || row.outcome.is_cut_short() => true,
            is_censored => is_censored && metric.is_hidden_by_censoring() && self.window(cell).is_none(),
        };
        if !is_hidden {
            let is_hit = self.is_past(value) && (self.invariant.is_none() || self.invariant == row.invariant);
            return (value, if is_hit { Hit::Yes } else { Hit::No });
        }
        let floor = match repair {
            Some(_) if row.outcome == Outcome::Stuck => f64::INFINITY,
            Some(so_far) => so_far,
            None if metric.grows() => value,
            None => f64::NAN,
        };
        let hit = match (self.sign > 0.0, self.is_past(floor)) {
            (true, true) => Hit::Yes,
            (false, false) if !floor.is_nan() => Hit::No,
            _ => Hit::Perhaps,
        };
        (floor, hit)
    }

    /// An episode that the end of its trial cut short has lower bounds. An ongoing trial speaks only of the time up
    /// to its horizon, so there such an episode is no hit unless it has got past the value already.
    fn judge_episodes(&self, row: &Row) -> (f64, Hit) {
        let settled =
            OF_EPISODES.iter().position(|column| column.is(&SETTLED)).expect("episodes have this column");
        let is_telling =
            |values: &&Vec<f64>| self.sign > 0.0 || values[settled] != 0.0 || !self.metric.grows();
        let telling = row.episodes.iter().map(|episode| &episode.values).filter(is_telling);
        let furthest =
            self.sign * telling.map(|values| self.sign * values[self.places.0]).fold(f64::NAN, f64::max);
        match (self.is_past(furthest), row.is_censored(self.places.1)) {
            (true, _) => (furthest, Hit::Yes),
            (false, is_censored) => (furthest, if is_censored { Hit::Perhaps } else { Hit::No }),
        }
    }

    fn is_past(&self, value: f64) -> bool {
        self.sign * value > self.sign * self.value || (self.is_inclusive && value == self.value)
    }
}
