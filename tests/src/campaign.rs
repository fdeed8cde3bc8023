use std::path::Path;

use faultgap::{Catalogue, Document, Failure};
use faultgap_campaign::Plan;
use faultgap_kernel::{Outcome, trace::Trace};
use faultgap_results::{Manifest, Row};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the tests are in the repository")
}

/// Paths in `yaml` are relative to the repository.
pub fn plan_with(catalogue: &Catalogue, yaml: &str) -> Result<Plan, Failure> {
    Plan::new(&Document::from_text("test.yaml", yaml, repository())?, catalogue)
}

#[track_caller]
pub fn plan(yaml: &str) -> Plan {
    plan_with(&Catalogue::default(), yaml).unwrap_or_else(|error| panic!("{error}\n{yaml}"))
}

/// The error for a scenario that must be refused.
#[track_caller]
pub fn refusal(yaml: &str) -> String {
    plan_with(&Catalogue::default(), yaml)
        .err()
        .unwrap_or_else(|| panic!("this was accepted:\n{yaml}"))
        .to_string()
}

/// The trials of each cell. None may fail.
#[track_caller]
pub fn run(yaml: &str) -> Vec<Trials> {
    run_plan(&plan(yaml))
}

pub fn run_plan(plan: &Plan) -> Vec<Trials> {
    let row = |trial| {
        let (row, result, _) = plan.run_trial(trial, Trace::default());
        assert!(
            !matches!(result.outcome, Outcome::Error(_)),
            "trial {trial}: {:?}\n{}",
            result.outcome,
            plan.manifest.scenario
        );
        row
    };
    let cell = |cell| Trials {
        rows: plan.manifest.trial_ids_in(cell).map(row).collect(),
        manifest: plan.manifest.clone(),
    };
    (0..plan.cells.len()).map(cell).collect()
}

/// One cell's rows. Empty values are NaN.
pub struct Trials {
    pub rows: Vec<Row>,
    pub manifest: Manifest,
}

impl Trials {
    pub fn column(&self, metric: &str) -> Vec<f64> {
        let index = self.manifest.metric_index(metric).unwrap_or_else(|| panic!("no column {metric}"));
        self.rows.iter().map(|row| row.values[index]).collect()
    }

    /// A column of `episodes.csv`.
    pub fn episodes(&self, metric: &str) -> Vec<f64> {
        let index =
            self.manifest.episode_metrics.iter().position(|known| known.name == metric).expect(metric);
        self.rows.iter().flat_map(|row| &row.episodes).map(|episode| episode.values[index]).collect()
    }

    pub fn sum(&self, metric: &str) -> f64 {
        self.column(metric).iter().sum()
    }

    pub fn mean(&self, metric: &str) -> f64 {
        self.sum(metric) / self.rows.len() as f64
    }

    pub fn standard_error(&self, metric: &str) -> f64 {
        let (mean, count) = (self.mean(metric), self.rows.len() as f64);
        (self.column(metric).iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0) / count)
            .sqrt()
    }

    pub fn quantile(&self, metric: &str, share: f64) -> f64 {
        let mut values = self.column(metric);
        values.sort_by(f64::total_cmp);
        values[((values.len() - 1) as f64 * share).round() as usize]
    }

    /// NaN if any value is empty.
    pub fn max(&self, metric: &str) -> f64 {
        self.quantile(metric, 1.0)
    }

    /// The share of trials whose value passes `test`.
    pub fn share(&self, metric: &str, test: impl Fn(f64) -> bool) -> f64 {
        self.column(metric).into_iter().filter(|&value| test(value)).count() as f64 / self.rows.len() as f64
    }

    #[track_caller]
    pub fn assert_all(&self, metric: &str, expected: f64) {
        let wrong = self.column(metric).into_iter().zip(&self.rows).find(|(value, _)| *value != expected);
        assert!(wrong.is_none(), "{metric} should be {expected}: {wrong:?}\n{}", self.manifest.scenario);
    }

    /// Every column of the trials is the same, but for those `excepted`.
    #[track_caller]
    pub fn assert_same_but(&self, other: &Self, excepted: &[&str]) {
        for metric in
            self.manifest.metrics.iter().map(|metric| metric.name).filter(|name| !excepted.contains(name))
        {
            let [ours, theirs] = [self, other].map(|trials| format!("{:?}", trials.column(metric)));
            assert_eq!(ours, theirs, "{metric}\n{}\n{}", self.manifest.scenario, other.manifest.scenario);
        }
    }

    /// Within four standard errors of the difference from a reference that has its own.
    #[track_caller]
    pub fn assert_mean(&self, metric: &str, reference: f64, its_error: f64) {
        let (mean, error) = (self.mean(metric), self.standard_error(metric).hypot(its_error));
        assert!(
            (mean - reference).abs() <= 4.0 * error,
            "mean {metric} is {mean} ± {error}, not {reference}"
        );
    }
}

/// `tolerance` is a share of `expected`.
#[track_caller]
pub fn assert_near(what: &str, found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance * expected.abs(),
        "{what} is {found}, not within {tolerance} of {expected}"
    );
}
