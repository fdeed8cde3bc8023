//! From values to places along an axis, and the ticks to mark on it.

use faultgap_results::Scale;

use crate::{
    view::range,
    words::{Unit, digits},
};

/// Values that differ by more than this factor go on a log scale.
const LOG_SPREAD: f64 = 25.0;

#[derive(Clone, Debug)]
pub struct AxisScale {
    low: f64,
    high: f64,
    pub log: bool,
    pub unit: Unit,
    pub ticks: Vec<(f64, String)>,
}

impl AxisScale {
    /// Covers `values` between round numbers. A linear scale includes zero.
    pub fn new(values: &[f64], unit: Unit, scale: Option<Scale>) -> Self {
        let (least, most) = range(values.iter().copied()).unwrap_or((0.0, 1.0));
        let log = scale.map_or(wants_log(least, most) && unit != Unit::Percent, |scale| scale == Scale::Log);
        match range(values.iter().copied().filter(|value| *value > 0.0)).filter(|_| log) {
            Some((least, most)) => Self::logarithmic(least, most, unit),
            None => {
                let whole =
                    unit == Unit::Plain && most >= 1.0 && values.iter().all(|value| value.fract() == 0.0);
                Self::linear(least.min(0.0), most.max(0.0), unit, whole)
            }
        }
    }

    pub fn linear(least: f64, most: f64, unit: Unit, whole: bool) -> Self {
        let most = if most > least { most } else { least + 1.0 };
        let rough = (most - least) / 6.0;
        let power = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|m| m * power)
            .into_iter()
            .find(|step| *step >= rough)
            .unwrap_or(10.0 * power);
        let step = if whole { step.max(1.0) } else { step };
        let (first, last) = ((least / step + 1e-9).floor(), (most / step - 1e-9).ceil());
        let (scale, suffix) = unit.scale(last * step);
        let tick = |index: i64| {
            let value = index as f64 * step;
            (
                value,
                if index == 0 && unit == Unit::Time { "0".into() } else { digits(value / scale, 8) + suffix },
            )
        };
        let ticks = (first as i64..=last as i64).take(12).map(tick).collect();
        Self { low: first * step, high: last * step, log: false, unit, ticks }
    }

    fn logarithmic(least: f64, most: f64, unit: Unit) -> Self {
        let powers = least.log10().floor() as i32 - 1..=most.log10().ceil() as i32 + 1;
        let round = powers.flat_map(|power| [1.0, 2.0, 5.0].map(|m| (m, power, m * 10f64.powi(power))));
        let low = round.clone().map(|(.., value)| value).rfind(|value| *value <= least).unwrap_or(least);
        let high = round
            .clone()
            .map(|(.., value)| value)
            .find(|value| *value >= most && *value > low)
            .unwrap_or(most);
        let decades = (high / low).log10();
        let marked = |(multiple, power, value): &(f64, i32, f64)| {
            let sparse = *multiple == 1.0 && power % (decades / 8.0).ceil().max(1.0) as i32 == 0;
            (low..=high).contains(value) && (decades <= 2.7 || sparse)
        };
        let ticks = round.filter(marked).map(|(.., value)| (value, unit.show(value))).collect();
        Self { low, high, log: true, unit, ticks }
    }

    /// Has its ticks at the swept values themselves, and a little room beyond the outer ones.
    pub fn swept(values: &[f64], unit: Unit, scale: Option<Scale>) -> Self {
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let (least, most) = range(values.iter().copied()).unwrap_or((0.0, 1.0));
        let geometric = sorted.len() > 2 && sorted.windows(2).all(|pair| pair[1] >= 1.9 * pair[0]);
        let log = least > 0.0
            && scale.map_or(
                geometric || wants_log(least, most) && sorted[sorted.len() / 2] < most / 4.0,
                |scale| scale == Scale::Log,
            );
        let (low, high) = match log {
            _ if least == most => (least - least.abs().max(1.0) / 2.0, most + most.abs().max(1.0) / 2.0),
            true => (least / (most / least).powf(0.07), most * (most / least).powf(0.07)),
            false => (least - (most - least) * 0.07, most + (most - least) * 0.07),
        };
        let label = |value: f64| digits(value / unit.scale(value).0, 6) + unit.scale(value).1;
        let mut ticks: Vec<_> = sorted.into_iter().map(|value| (value, label(value))).collect();
        if ticks.len() > 12 {
            ticks = if log {
                Self::logarithmic(least, most, unit)
            } else {
                Self::linear(least, most, unit, false)
            }
            .ticks;
            ticks.retain(|(value, _)| (low..=high).contains(value));
        }
        Self { low, high, log: log && least < most, unit, ticks }
    }

    /// From 0 at the low end to 1 at the high end. What lies beyond an end is put on it.
    pub fn place(&self, value: f64) -> f64 {
        let value = value.clamp(self.low, self.high);
        match self.log {
            true => (value / self.low).ln() / (self.high / self.low).ln(),
            false => (value - self.low) / (self.high - self.low),
        }
    }

    pub fn title(&self, name: &str) -> String {
        match name.strip_suffix(')') {
            _ if !self.log => name.to_owned(),
            Some(open) => format!("{open}, log scale)"),
            None => format!("{name} (log scale)"),
        }
    }
}

fn wants_log(least: f64, most: f64) -> bool {
    least > 0.0 && most / least > LOG_SPREAD
}
