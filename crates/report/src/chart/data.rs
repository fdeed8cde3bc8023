//! A chart's numbers: as tips for the pointer, and as the rows of its data file.

use faultgap_results::{CellSummary, ChartKind, Stat, Stats};

use super::{
    canvas::Canvas,
    plot::{Plot, PlotValue},
};
use crate::words::{self, counted};

/// A number for each cell.
pub type DataColumn<'a> = Box<dyn Fn(&CellSummary) -> Option<f64> + 'a>;

impl<'a> Plot<'a> {
    /// Such as `ring, loss 10%: 12 ms (11 to 14 ms)`.
    pub fn tip(&self, cell: &CellSummary, stat: Stat) -> String {
        let Some(stats) = cell.stats(self.metric) else { return String::new() };
        let value = stats.get(stat).map(|estimate| self.unit().estimate(estimate));
        let value = value.unwrap_or_else(|| PlotValue::new(stats, stat).label(self.unit()));
        let is_named = matches!(self.chart.kind, ChartKind::Ecdf | ChartKind::Box);
        let name = if is_named { format!("{} ", stat.name()) } else { String::new() };
        let open = match stats.censored {
            0 => String::new(),
            some => format!(
                ", with {} of {} unknown",
                words::number(some as f64),
                counted(stats.count, self.noun())
            ),
        };
        format!("{}: {name}{value}{open}", self.view.cell_name(cell))
    }

    /// Gives the canvas the rows that `rows_of` has for each cell, each after the cell's swept values.
    pub fn data<Name: ToString, Rows: IntoIterator<Item = Vec<Option<f64>>>>(
        &self,
        canvas: &mut Canvas,
        names: impl IntoIterator<Item = Name>,
        rows_of: impl Fn(&'a CellSummary, &'a Stats) -> Rows,
    ) {
        let names =
            self.view.summary.axes.iter().cloned().chain(names.into_iter().map(|name| name.to_string()));
        let rows = self.cells().filter_map(|cell| Some((cell, rows_of(cell, cell.stats(self.metric)?))));
        let rows = rows.flat_map(|(cell, rows)| {
            rows.into_iter().map(|numbers| {
                let numbers = numbers.into_iter().map(number_text);
                cell.values.iter().map(|(_, value)| value.clone()).chain(numbers).collect()
            })
        });
        canvas.data(names, rows);
    }

    /// The same for the statistic, and then for `more` columns.
    pub fn statistic_data(&self, canvas: &mut Canvas, more: &[(String, DataColumn)]) {
        let names = [self.stat.name(), "low", "high", "at_least", "count", "censored"];
        self.data(canvas, names.into_iter().chain(more.iter().map(|(name, _)| &name[..])), |cell, stats| {
            let known = stats.get(self.stat).map_or([None; 3], |it| [Some(it.value), it.low, it.high]);
            let at_least = stats.mean_at_least.filter(|_| self.stat == Stat::Mean);
            let counts = [at_least, Some(stats.count as f64), Some(stats.censored as f64)];
            [known.into_iter().chain(counts).chain(more.iter().map(|(_, of)| of(cell))).collect()]
        });
    }
}

/// For a file of data: with every digit, or empty.
pub fn number_text(number: Option<f64>) -> String {
    number.map(|number| number.to_string()).unwrap_or_default()
}
