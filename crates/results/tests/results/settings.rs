use faultgap_results::{CompareSettings, ReportSettings};
use faultgap_settings::{Problem, read};

use crate::support::manifest;

fn compare(yaml: &str) -> Result<CompareSettings, Problem> {
    let settings: CompareSettings = read(&serde_yaml::from_str(yaml).unwrap())?;
    settings.check(&manifest(2, 1)).map(|()| settings)
}

fn chart(yaml: &str) -> Result<(), Problem> {
    read::<ReportSettings>(&serde_yaml::from_str(&format!("charts: [{yaml}]")).unwrap())?
        .check(&manifest(2, 1))
}

#[test]
fn settings_are_read_as_people_type_them() {
    let settings =
        compare("{alpha: 1%, metrics: {moves: {stat: p95, tolerance: 150 %}, settled: }}").unwrap();
    let stored = serde_json::json!(settings);
    assert_eq!((&stored["alpha"], &stored["metrics"]["moves"]["tolerance"]), (&0.01.into(), &"150%".into()));
    assert_eq!(read(&faultgap_settings::write(&settings)), Ok(settings));
    assert_eq!(chart("{kind: box, x: protocol, y: moves, y_scale: log}"), Ok(()));
}

#[test]
fn a_refusal_names_its_key() {
    for (yaml, key) in [
        ("alpha: 0", "alpha"),
        ("alpha: 5", "alpha"),
        ("metrics: {move: {}}", "metrics.move"),
        ("metrics: {moves: {stat: max}}", "metrics.moves.stat"),
        ("metrics: {moves: {tolerance: -1}}", "metrics.moves.tolerance"),
        ("metrics: {moves: {tolerance: 10}}", "metrics.moves.tolerance"),
        ("metrics: {settled: {tolerance: 100%}}", "metrics.settled.tolerance"),
    ] {
        assert_eq!(compare(yaml).unwrap_err().key(), key, "{yaml}");
    }
    for (yaml, key) in [
        ("{x: protocol}", "charts.0"),
        ("{y: move}", "charts.0.y"),
        ("{y: moves, x: network.loss}", "charts.0.x"),
        ("{y: moves, x: protocol, series: protocol}", "charts.0.series"),
        ("{y: moves, x: protocol, x_scale: log}", "charts.0.x_scale"),
        ("{y: moves, stat: all}", "charts.0.stat"),
        ("{kind: ecdf, y: moves, stat: mean}", "charts.0.stat"),
        ("{kind: heatmap, y: moves}", "charts.0.kind"),
        ("{kind: availability}", "charts.0.kind"),
    ] {
        assert_eq!(chart(yaml).unwrap_err().key(), key, "{yaml}");
    }
}
