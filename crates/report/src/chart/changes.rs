//! The changes between two results.

use faultgap_metrics::Metric;
use faultgap_results::{Change, Judgement, Scale};

use super::{
    canvas::{self, Drawing, Medium, SOFT},
    rows::{self, ChartRow},
    scale::AxisScale,
    style::colour,
};
use crate::{
    view::range,
    words::{self, Unit, capitalized, judgement_name, relative},
};

const MOST_CHANGES: usize = 24;

/// The first of `changes`, as new over old.
pub fn draw(title: &str, method: &str, changes: &[&Change]) -> Drawing {
    let series_of = |judgement| match judgement {
        Judgement::Regressed | Judgement::Changed => 0,
        Judgement::Missing | Judgement::TooFewTrials | Judgement::Censored => 3,
        Judgement::Improved => 1,
        Judgement::NoClearChange | Judgement::Identical => 6,
    };
    let mut shown = changes[..changes.len().min(MOST_CHANGES)].to_vec();
    let first_of = |metric: &Metric| changes.iter().position(|change| change.metric.is(metric));
    shown.sort_by_cached_key(|change| first_of(&change.metric));
    let row = |(index, change): (usize, &&Change)| ChartRow {
        heading: match index == 0 || shown[index - 1].metric != change.metric {
            true => {
                format!("{}, {}", capitalized(&words::label(change.metric.words)), change.stat.name())
            }
            false => String::new(),
        },
        label: words::name_of(&change.cell),
        value: change.ratio().map_or(judgement_name(change.judgement).into(), relative),
        series: series_of(change.judgement),
        tip: String::new(),
        data: change.ratio(),
    };
    let rows: Vec<_> = shown.iter().enumerate().map(row).collect();
    let (least, most) = range(rows.iter().filter_map(|row| row.data).chain([0.95, 1.05])).unwrap_or_default();
    let axis_scale = match most > 5.0 {
        true => AxisScale::new(&[least.max(0.01), most], Unit::Times, Some(Scale::Log)),
        false => AxisScale::linear(least, most, Unit::Times, false),
    };
    canvas::page(Medium::Screen, title, |canvas| {
        canvas.note(method);
        if rows.is_empty() {
            return;
        }
        let mut legend = Vec::new();
        for (judgement, name) in [
            (Judgement::Regressed, "worse, or changed"),
            (Judgement::Missing, "not shown"),
            (Judgement::Improved, "better"),
            (Judgement::NoClearChange, "no clear change"),
        ] {
            let series = series_of(judgement);
            legend.extend(rows.iter().any(|row| row.series == series).then(|| (series, name.to_owned())));
        }
        canvas.legend(&legend);
        rows::draw(canvas, &rows, &axis_scale, &axis_scale.title("New over old"), |canvas, lane, row| {
            canvas.line([lane.at(1.0, -10.0), lane.at(1.0, 10.0)], SOFT, 1.0);
            if let Some(ratio) = row.data {
                canvas.line([lane.at(1.0, 0.0), lane.at(ratio, 0.0)], colour(row.series), 2.0);
                canvas.marker(row.series, lane.at(ratio, 0.0), false);
            }
        });
        if shown.len() < changes.len() {
            canvas.note(&format!(
                "Only {MOST_CHANGES} of {} changes are drawn: regressions first, then the largest.",
                changes.len()
            ));
        }
    })
}
