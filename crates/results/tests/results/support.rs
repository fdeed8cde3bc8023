use std::{collections::BTreeMap, fs, path::Path};

use faultgap_metrics::{AT, FAULTS_MISSED, MOVES, SETTLED, STABILIZATION_TIME};
use faultgap_results::{
    Episode, Error, Folder, Inputs, Manifest, Miss, MissCause, Mode, Outcome, Row, Summary, Writer, summarize,
};
use tempfile::TempDir;

pub const RESUME: Mode = Mode { force: false, resume: true };
pub const FORCE: Mode = Mode { force: true, resume: false };
pub const TIME: &str = "stabilization_time_ms";

/// Cells are numbered protocols, and the columns are `moves`, `settled` and the time.
pub fn manifest(cells: usize, trials: u64) -> Manifest {
    Manifest {
        name: "test".into(),
        trials,
        axes: vec!["protocol".into()],
        cells: (0..cells).map(|cell| vec![format!("p{cell}")]).collect(),
        metrics: vec![MOVES, SETTLED, STABILIZATION_TIME],
        ..Manifest::default()
    }
}

/// An infinite time makes a censored trial.
pub fn row(trial: u64, moves: f64, time: f64) -> Row {
    let (outcome, values) = match time {
        f64::INFINITY => (Outcome::Horizon, vec![moves, 0.0, f64::NAN]),
        _ => (Outcome::Settled, vec![moves, 1.0, time]),
    };
    Row { trial, outcome, values, ..Row::default() }
}

/// A campaign that uses every table, with awkward text.
pub fn rich_manifest(trials: u64) -> Manifest {
    Manifest {
        cells: ["a, \"b\"\nc", "=1+1", "'é"].map(|text| vec![text.to_owned()]).into(),
        episode_metrics: vec![AT],
        metrics: vec![MOVES, SETTLED, STABILIZATION_TIME, FAULTS_MISSED],
        window_ms: Some((0.0, 100.0)),
        ..manifest(3, trials)
    }
}

pub fn rich_row(trial: u64) -> Row {
    let episode =
        |n| Episode { fault: "@hit".into(), victims: format!("-x,{n}"), values: vec![n as f64 / 3.0] };
    let miss = |cause| Miss { fault: "=a, \"b\"".into(), cause, optional: trial < 2, strikes: trial + 1 };
    let plain = row(trial, trial as f64, if trial % 5 == 4 { f64::INFINITY } else { 0.0004 * trial as f64 });
    Row {
        values: [plain.values, vec![0.0]].concat(),
        misses: MissCause::ALL.into_iter().take(trial as usize % 4).map(miss).collect(),
        episodes: (0..trial % 3).map(episode).collect(),
        outages: (0..(trial + 1) % 3).map(|n| (n as f64 * 10.0, n as f64 * 10.0 + 2.5)).collect(),
        ..plain
    }
}

pub fn inputs() -> Inputs {
    let files = [("../../net works/é.gml", "graph []"), ("/abs/é.gml", "other"), ("..", "dots")];
    Inputs {
        scenario_name: "test.yaml".into(),
        source: None,
        scenario: b"name: test\n".as_slice().into(),
        files: files.map(|(path, text)| (path.to_owned(), text.as_bytes().into())).into(),
    }
}

/// Stands in for the report.
pub fn render(folder: &Folder) -> Result<Summary, Error> {
    let summary = summarize(folder)?;
    let json = serde_json::to_vec(&summary).unwrap();
    let chart = format!("charts/seed-{}.svg", summary.seed);
    folder.publish(&[("summary.json".into(), json), (chart, b"<svg/>".into())], "charts/")?;
    Ok(summary)
}

pub fn append(writer: &mut Writer, most: usize, row: impl FnMut(u64) -> Row) {
    let rows: Vec<Row> = writer.missing().take(most).map(row).collect();
    writer.append(&writer.encoder().encode(&rows)).unwrap();
}

pub fn run(dir: &Path, manifest: &Manifest, mode: Mode) -> Result<Summary, Error> {
    let mut writer = Writer::create(dir, manifest.clone(), inputs(), mode)?;
    append(&mut writer, usize::MAX, rich_row);
    writer.finish(render)
}

pub fn stored(manifest: &Manifest, row: impl FnMut(u64) -> Row) -> (TempDir, Folder) {
    let dir = TempDir::new().unwrap();
    let mut writer = Writer::create(&dir, manifest.clone(), Inputs::default(), Mode::default()).unwrap();
    append(&mut writer, usize::MAX, row);
    writer.finish(|_| Ok(())).unwrap();
    let folder = Folder::open(&dir).unwrap();
    (dir, folder)
}

pub fn summary(manifest: &Manifest, row: impl FnMut(u64) -> Row) -> Summary {
    summarize(&stored(manifest, row).1).unwrap()
}

pub fn contents(dir: &Path) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(dir).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            files.insert(format!("{name}/"), String::new());
            files.extend(
                contents(&entry.path()).into_iter().map(|(inner, text)| (format!("{name}/{inner}"), text)),
            );
        } else {
            files.insert(name, String::from_utf8_lossy(&fs::read(entry.path()).unwrap()).into_owned());
        }
    }
    files
}

pub fn restore(dir: &Path, files: &BTreeMap<String, String>) {
    for (name, text) in files.iter().filter(|(name, _)| !name.ends_with('/')) {
        fs::create_dir_all(dir.join(name).parent().unwrap()).unwrap();
        fs::write(dir.join(name), text).unwrap();
    }
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T, Error>, words: &str) {
    let error = result.err().expect("it should be refused");
    assert!(error.bad_input && error.message.contains(words), "{error}");
}
