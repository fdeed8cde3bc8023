//! An expectation or a precision in words.

use faultgap_metrics::Taken;
use faultgap_settings::Formula;

use super::{Expectation, Formulas, Margin, Precision, Stat};
use crate::{Manifest, Over};

impl Expectation {
    /// Such as `median moves at most 5`.
    pub fn claim(&self, manifest: &Manifest) -> String {
        let show = |bound: f64| if self.stat == Stat::Share { percent(bound) } else { bound.to_string() };
        let Formulas { at_most, at_least, equals } = &self.formulas;
        let bounds = [
            ("at least", self.at_least, at_least),
            ("at most", self.at_most, at_most),
            ("equals", self.equals, equals),
        ];
        let bounds = bounds.map(|(words, number, formula)| {
            (words, formula.as_ref().map(Formula::to_string).or(number.map(show)))
        });
        let claim = self.claim_that(&joined(bounds, " and "), manifest);
        self.confidence.map_or(claim.clone(), |share| format!("{claim}, with {} confidence", percent(share)))
    }

    /// The statistic, and then what is said of it.
    fn claim_that(&self, said: &str, manifest: &Manifest) -> String {
        let at_the_end =
            manifest.column(self.over, &self.metric).is_ok_and(|metric| metric.taken == Taken::End);
        let (when, comma) = if at_the_end { (" at the end", ",") } else { ("", "") };
        let bound = format!("{} {said}{when}", self.metric);
        match (self.stat, self.over) {
            (Stat::All, over) => format!("{bound}{comma} in every {}", over.noun()),
            (Stat::Share, over) => {
                let cuts = [("below", self.below), ("above", self.above)];
                let cuts = joined(cuts.map(|(words, cut)| (words, cut.map(|cut| cut.to_string()))), " or ");
                format!("share of {}s with {} {cuts}{when}, {said}", over.noun(), self.metric)
            }
            (stat, Over::Trials) => format!("{} {bound}", stat.name()),
            (stat, Over::Episodes) => format!("{} {bound}{comma} over episodes", stat.name()),
        }
    }
}

impl Precision {
    /// Such as `mean moves to within 1%`.
    pub fn claim(&self, manifest: &Manifest) -> String {
        let margin = match self.within {
            Margin::Share(share) => percent(share),
            Margin::Ms(ms) => format!("{ms} ms"),
        };
        self.of.claim_that(&format!("to within {margin}"), manifest)
    }
}

/// The values that are given, each after its words.
fn joined<const N: usize>(values: [(&str, Option<String>); N], between: &str) -> String {
    let given = values.into_iter().filter_map(|(words, value)| Some(format!("{words} {}", value?)));
    given.collect::<Vec<_>>().join(between)
}

/// As it was written: single precision drops the error of multiplying by 100.
fn percent(share: f64) -> String {
    if share > 0.0 && share < 1e-5 { format!("{share:e}") } else { format!("{}%", (share * 100.0) as f32) }
}
