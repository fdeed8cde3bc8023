use serde::Serialize;

/// A statistic and its 95% confidence interval. An end is absent if the trials do not bound it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub value: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl Estimate {
    pub fn point(value: f64) -> Self {
        Self { value, low: None, high: None }
    }

    /// Both ends, if the trials bound both.
    pub fn interval(&self) -> Option<(f64, f64)> {
        self.low.zip(self.high)
    }

    pub(crate) fn clamped(self, least: f64, most: f64) -> Self {
        Self { low: self.low.map(|low| low.max(least)), high: self.high.map(|high| high.min(most)), ..self }
    }
}
