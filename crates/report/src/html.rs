//! `report.html`: one file that needs nothing else.

use faultgap_results::Manifest;
use minijinja::{Environment, Value, context, value::Serde};

use crate::{
    chart,
    document::{Report, tables},
    view::View,
    words,
};

// Together these keep the page under 5 MB. What does not fit is in the files beside it.
const CHART_BYTES: usize = 2_000_000;
const SCENARIO_BYTES: usize = 60_000;
const STATISTICS_ENTRIES: usize = 12_000;

/// A chart as SVG, laid out for a wide screen and for a phone.
pub struct InlineFigure {
    /// The path of the wide one within the result folder.
    pub file: String,
    pub wide: String,
    narrow: String,
}

impl InlineFigure {
    pub fn new((wide, narrow): (&chart::Figure, &chart::Figure)) -> Self {
        Self {
            file: format!("charts/{}.svg", wide.name),
            wide: wide.drawing.svg(),
            narrow: narrow.drawing.svg(),
        }
    }
}

pub fn page(view: &View, document: &Report, figures: &[InlineFigure], manifest: &Manifest) -> String {
    let mut room = CHART_BYTES;
    let figures = figures.iter().map(|InlineFigure { file, wide, narrow }| {
        let left = room.checked_sub(wide.len() + narrow.len()).inspect(|left| room = *left);
        context!(file => file.as_str(), svg => left.map(|_| Value::from_safe_string(format!("{wide}{narrow}"))))
    });
    let rows_each = (STATISTICS_ENTRIES / (8 + view.axes.len()) / view.summary.declarations.len()).max(1);
    let statistics = view.summary.declarations.iter().filter_map(|metric| {
        let table = Some(tables::metric(view, metric, rows_each)).filter(|table| !table.rows.is_empty())?;
        Some(context!(metric => words::label(metric.name), table => Value::from(Serde(&table))))
    });
    let shown = &manifest.scenario[..manifest.scenario.floor_char_boundary(SCENARIO_BYTES)];
    let values = context!(
        report => Value::from(Serde(document)),
        figures => figures.collect::<Vec<_>>(),
        first_metric => view.metrics.first().map(|metric| words::label(metric.name)),
        statistics => statistics.collect::<Vec<_>>(),
        scenario => shown.replace(|c| c != '\n' && words::is_unprintable(c), " "),
        scenario_is_cut => shown.len() < manifest.scenario.len(),
        reproducible => manifest.reproducible,
        script => Value::from_safe_string(include_str!("report.js").to_owned()),
        version => words::label(&manifest.program_version),
    );
    render(include_str!("report.html"), values)
}

/// Fills in a page, which may include the `head.html` that all share.
pub fn render(template: &str, values: Value) -> String {
    let mut templates = Environment::new();
    templates.add_template("head.html", include_str!("head.html")).expect("a valid template");
    // The name's extension is what turns escaping on.
    templates.render_named_str("page.html", template, values).expect("the template fits its values")
}
