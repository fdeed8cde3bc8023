//! Results as people and CI systems read them. Nothing here knows how a trial is simulated.

use std::fmt::Write;

use faultgap_results::{Error, Folder, HEADLINE_METRICS, Summary};

/// Writes the report into the result folder.
pub fn write(folder: &Folder, summary: &Summary) -> Result<(), Error> {
    let json = serde_json::to_vec_pretty(summary).expect("a summary is plain data");
    folder.publish(&[("summary.json".into(), json)], "charts/")
}

/// A short comparison of the cells, and the expectations.
pub fn terminal(summary: &Summary) -> String {
    let mut text = String::new();
    for cell in &summary.cells {
        let _ = write!(text, "{:?}: {} censored", cell.values, cell.censored);
        for (metric, stats) in HEADLINE_METRICS.iter().filter_map(|name| cell.metrics.get_key_value(*name)) {
            let (mean, median) = (stats.mean.map(|e| e.value), stats.median.map(|e| e.value));
            let _ = write!(text, "; {metric} mean {mean:.1?} median {median:.1?}");
        }
        text.push('\n');
    }
    for verdict in summary.expectations.iter().filter(|verdict| !verdict.passed) {
        let _ = writeln!(text, "failed in cell {}: {}", verdict.cell, verdict.claim);
    }
    text
}
