use clap::Args;
use faultgap_estimate::Question;
use faultgap_metrics::Conclusion;
use faultgap_settings::{Duration, Probability, Problem, parse_number, write};
use faultgap_verify::Standalone;
use serde_json::json;

use crate::{
    Catalogue, Exit, Failure,
    args::{AnswerArgs, ScenarioArgs, margin},
    files::FileArgs,
    terminal::print,
};

/// Find the chance of an event, however rare.
#[derive(Args)]
#[command(after_help = "Examples:
  faultgap estimate scenario.yaml --event 'stabilization_time_ms > 2s' --within 10%
  faultgap estimate scenario.yaml --event violated --at-most 1e-9
  faultgap estimate scenario.yaml --event 'leaderless_ms > 0' --per 1h")]
pub struct Estimate {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// A column of trials.csv against a value, as 'steps > 300'; or `violated`; or the name of an invariant.
    #[arg(long)]
    event: String,
    /// How far the 95% interval may reach to either side, as a share of the answer.
    #[arg(long, value_name = "SHARE", default_value = "10%", value_parser = margin)]
    within: f64,
    /// Also say how often the event comes in this long, such as 1h. The bounds are then on that number.
    #[arg(long, value_name = "DURATION")]
    per: Option<Duration>,
    /// Exit with 0 only if the whole interval is at or below this.
    #[arg(long, value_name = "BOUND")]
    at_most: Option<String>,
    /// Exit with 0 only if the whole interval is at or above this.
    #[arg(long, value_name = "BOUND")]
    at_least: Option<String>,
    #[command(flatten)]
    answer: AnswerArgs,
    #[command(flatten)]
    file: FileArgs,
}

impl Estimate {
    fn bound(&self, option: &str, text: &Option<String>) -> Result<Option<f64>, Problem> {
        let read = |text: &String| match self.per {
            Some(_) => parse_number(text).ok_or_else(|| Problem::new(format!("`{text}` is not a number"))),
            None => text.parse().map(|Probability(chance)| chance),
        };
        match text.as_ref().map(read).transpose().map_err(|problem| problem.within(option))? {
            Some(..=0.0) => {
                Err(Problem::at(option, "must be above 0")
                    .hint("no number of trials shows that a chance is 0"))
            }
            bound => Ok(bound),
        }
    }

    pub fn execute(mut self, catalogue: &Catalogue) -> Result<Exit, Failure> {
        self.file.check()?;
        let (at_least, at_most) =
            (self.bound("--at-least", &self.at_least)?, self.bound("--at-most", &self.at_most)?);
        if at_least.zip(at_most).is_some_and(|(least, most)| least >= most) {
            return Err(Failure::bad_input("--at-least must be less than --at-most"));
        }
        let question =
            Question { event: self.event.clone(), within: self.within, per: self.per, at_least, at_most };
        let plan = self.scenario.plan_for_any_trials(catalogue)?;
        let found = self.answer.spend(|effort| faultgap_estimate::estimate(&plan, &question, effort))?;
        let (name, event) = (&plan.manifest.name, self.event.trim());
        let example =
            found.iter().enumerate().find_map(|(cell, (_, path))| Some((&plan.cells[cell], path.as_ref()?)));
        let save = |(cell, path): (_, &faultgap_estimate::TrialPath)| {
            let splits = write(&Some(&path.splits).filter(|splits| !splits.is_empty()));
            let about = [format!("{name}-event"), format!("One trial of {name} with the event `{event}`.")];
            self.file.save(
                &Standalone::of_trial(&plan, cell, path.replicate, splits, catalogue, about)?,
                name,
                "event",
            )
        };
        let file = example.map(save).transpose()?;
        let chances: Vec<_> = found.into_iter().map(|(chance, _)| chance).collect();
        let chart =
            self.answer.save_chart(name, "tail", faultgap_report::answer::tail_svg(event, &chances))?;
        let status = Conclusion::of_all(chances.iter().map(|chance| chance.status));
        let words = faultgap_report::answer::of_chances(event, self.within, (at_least, at_most), &chances);
        let scenario =
            file.as_ref().map(|file| format!("Such a trial: {}\n", file.display())).unwrap_or_default();
        let about = json!({"event": event, "file": file.map(|file| file.display().to_string())});
        print(self.answer.show(&chances, status, about, &(words + "\n" + &scenario), &chart))?;
        Ok(Exit::of(status.holds()))
    }
}
