//! Whether an expectation makes sense in a campaign.

use faultgap_metrics::Kind;
use faultgap_settings::{Problem, Within};

use super::{Expectation, Stat};
use crate::Manifest;

impl Expectation {
    /// Refuses an expectation that could not be judged, or never hold.
    pub fn check(&self, manifest: &Manifest) -> Result<(), Problem> {
        self.check_statistic(manifest)?;
        if self.at_most.or(self.at_least).or(self.equals).is_none() {
            Err(Problem::new("there is no bound").hint("add `at_most`, `at_least` or `equals`"))
        } else if self.least() > self.most() {
            Err(Problem::new("no value is within all of these bounds"))
        } else if self.confidence.is_some() && !self.stat.has_interval() {
            Err(Problem::at("confidence", format!("`{}` has no interval", self.stat.name()))
                .hint("use a mean, a quantile, or `stat: share` with `above`"))
        } else if self.confidence.is_some_and(|share| !(0.5..=0.999_999).contains(&share)) {
            Err(Problem::at("confidence", "must be from 50% to 99.9999%"))
        } else if self.confidence.is_some() && self.stat == Stat::Share && self.is_one_share() {
            Err(Problem::at("confidence", "no number of trials shows that a share is exactly this")
                .hint("give it room, as in `at_most: 0.1%`"))
        } else if self.cells.is_empty() {
            Err(Problem::at("where", "picks no cell"))
        } else {
            Ok(())
        }
    }

    /// Refuses a statistic that cannot be taken.
    pub fn check_statistic(&self, manifest: &Manifest) -> Result<(), Problem> {
        let is_flag = manifest.column(self.over, &self.metric).within("metric")?.kind == Kind::Flag;
        let cut = [("above", self.above), ("below", self.below)].into_iter().find(|(_, cut)| cut.is_some());
        match (self.stat, cut) {
            (Stat::Share, None) => Err(Problem::at("stat", "a share needs `above` or `below`")
                .hint(if is_flag { "write `above: 0`" } else { "write `above: 2s`, for example" })),
            (Stat::Share, _) if self.below.zip(self.above).is_some_and(|(below, above)| below > above) => {
                Err(Problem::at("below", "is more than `above`, so every value is past one of them"))
            }
            (Stat::Share, _) | (_, None) => Ok(()),
            (_, Some((key, _))) => {
                Err(Problem::unused(key, "only a share counts values").hint("add `stat: share`"))
            }
        }
    }

    fn is_one_share(&self) -> bool {
        self.least().max(0.0) >= self.most().min(1.0)
    }
}
