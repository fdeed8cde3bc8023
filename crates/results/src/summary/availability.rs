use faultgap_metrics::AVAILABILITY;

use crate::{Manifest, Row};

const SLICES: usize = 400;

/// Adds up outages over equal slices of the measured window.
pub(super) struct Downtime {
    from: f64,
    slice_ms: f64,
    metric: Option<usize>,
    trials: u64,
    /// How much more of each slice was lost than of the one before, so that a long outage costs no more than a short.
    steps: Vec<f64>,
}

impl Downtime {
    pub fn new(manifest: &Manifest) -> Option<Self> {
        let (from, to) = manifest.window_ms?;
        let metric = manifest.standard_index(&AVAILABILITY);
        Some(Self {
            from,
            slice_ms: (to - from) / SLICES as f64,
            metric,
            trials: 0,
            steps: vec![0.0; SLICES + 2],
        })
    }

    pub fn add(&mut self, row: &Row) {
        // A trial that ended before the window did says nothing about the rest of it.
        if self.metric.is_some_and(|metric| row.values[metric].is_nan()) {
            return;
        }
        self.trials += 1;
        for (time, sign) in row.outages.iter().flat_map(|(from, to)| [(from, 1.0), (to, -1.0)]) {
            let place = ((time - self.from) / self.slice_ms).clamp(0.0, SLICES as f64);
            self.steps[place as usize] += sign * (1.0 - place.fract());
            self.steps[place as usize + 1] += sign * place.fract();
        }
    }

    pub fn availability(self) -> Vec<f64> {
        let mut lost = 0.0;
        let slices = self.steps[..if self.trials == 0 { 0 } else { SLICES }].iter().map(|step| {
            lost += step;
            (1.0 - lost / self.trials as f64).clamp(0.0, 1.0)
        });
        slices.collect()
    }
}
