use std::{fs, path::PathBuf};

use faultgap_metrics::{Metric, OF_TRIALS};
use faultgap_results::{
    Expectation, Folder, Inputs, Manifest, Mode, NetworkPicture, Outcome, Row, Summary, Writer, summarize,
};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const METRICS: [&str; 12] = [
    "nodes",
    "settled",
    "moves",
    "steps",
    "stabilization_time_ms",
    "availability",
    "contamination_number",
    "faults_applied",
    "sent",
    "delivered",
    "dropped",
    "events",
];

pub struct Trial<'a> {
    pub cell: &'a [String],
    pub index: usize,
    metrics: &'a [Metric],
    row: Row,
    random: Xoshiro256PlusPlus,
}

impl Trial<'_> {
    pub fn set(&mut self, metric: &str, value: f64) {
        self.row.values[self.metrics.iter().position(|known| known.name == metric).unwrap()] = value;
    }

    pub fn id(&self) -> u64 {
        self.row.trial
    }

    pub fn number(&self, axis: usize) -> f64 {
        self.cell[axis].parse().unwrap()
    }

    /// From 0 to 1, and the same in every cell.
    pub fn draw(&mut self) -> f64 {
        self.random.random()
    }

    pub fn repaired(&mut self, nodes_changed: f64, time: f64) {
        self.set("nodes", 256.0);
        self.set("faults_applied", 1.0);
        self.set("contamination_number", nodes_changed.round());
        self.set("moves", nodes_changed.round() * 2.0);
        self.set("stabilization_time_ms", (time * 1e6).round() / 1e6);
    }

    pub fn censor(&mut self) {
        self.set("settled", 0.0);
        self.set("stabilization_time_ms", f64::NAN);
        self.row.outcome = Outcome::Horizon;
    }

    pub fn outage(&mut self, from: f64, to: f64) {
        self.row.outages.push((from, to));
    }
}

pub fn manifest(name: &str, trials: u64, sweep: &[(&str, &[&str])]) -> Manifest {
    let cells = sweep.iter().fold(vec![Vec::new()], |cells: Vec<Vec<String>>, (_, values)| {
        let extended = |cell: &Vec<String>| -> Vec<_> {
            values.iter().map(|v| [cell.clone(), vec![v.to_string()]].concat()).collect()
        };
        cells.iter().flat_map(extended).collect()
    });
    Manifest {
        name: name.into(),
        trials,
        axes: sweep.iter().map(|(axis, _)| axis.to_string()).collect(),
        cells,
        metrics: METRICS.map(|name| **OF_TRIALS.iter().find(|known| known.name == name).unwrap()).into(),
        scenario: format!("trials: {trials}\n"),
        ..Manifest::default()
    }
}

pub struct Report {
    pub dir: PathBuf,
    pub summary: Summary,
}

impl Report {
    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.dir.join(file)).unwrap()
    }

    pub fn charts(&self) -> Vec<String> {
        let entries = fs::read_dir(self.dir.join("charts")).into_iter().flatten();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn folder(&self) -> Folder {
        Folder::open(&self.dir).unwrap()
    }
}

pub fn report(
    place: &str,
    manifest: Manifest,
    pictures: &[NetworkPicture],
    run: impl Fn(&mut Trial),
) -> Report {
    let dir = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("gallery").join(place);
    let _ = fs::remove_dir_all(&dir);
    let mut writer = Writer::create(&dir, manifest.clone(), Inputs::default(), Mode::default()).unwrap();
    let row = |id: u64| {
        let index = manifest.cell_of(id);
        let row = Row { trial: id, values: vec![f64::NAN; manifest.metrics.len()], ..Row::default() };
        let random = Xoshiro256PlusPlus::seed_from_u64(id % manifest.trials);
        let mut trial =
            Trial { cell: &manifest.cells[index], index, metrics: &manifest.metrics, row, random };
        trial.set("settled", 1.0);
        run(&mut trial);
        trial.row
    };
    writer.append(&writer.encoder().encode(&manifest.trial_ids().map(row).collect::<Vec<_>>())).unwrap();
    writer.store_pictures(pictures).unwrap();
    let summary = writer.finish(|folder| {
        let summary = summarize(folder)?;
        faultgap_report::write(folder, &summary).map(|()| summary)
    });
    Report { dir, summary: summary.unwrap() }
}

/// A protocol that spreads a fault and one that contains it, as links lose more.
pub fn two_protocols() -> Manifest {
    let sweep: [(&str, &[&str]); 2] =
        [("protocol", &["plain", "contained"]), ("network.loss", &["0", "0.1", "0.3", "0.5"])];
    let settled = Expectation {
        metric: "settled".into(),
        equals: Some(1.0),
        cells: (0..8).collect(),
        ..Expectation::default()
    };
    let metric = "contamination_number".into();
    let contained =
        Expectation { metric, at_most: Some(1.0), cells: (4..8).collect(), ..Expectation::default() };
    Manifest {
        description: "How far does one corrupted node spread?".into(),
        expectations: vec![settled, contained],
        ..manifest("two-protocols", 200, &sweep)
    }
}

/// Gives the repair time.
pub fn spread_or_contain(trial: &mut Trial, slowness: f64) -> f64 {
    let (spreads, pace) =
        (trial.draw() < 0.78, (0.4 + trial.draw() + trial.draw() * trial.draw()) * slowness);
    let stretch = 1.0 / (1.0 - trial.number(1)) / (1.0 - trial.number(1));
    let (changed, time) = match trial.cell[0].as_str() {
        "plain" if spreads => (256.0 - trial.draw() * 9.0, 1400.0),
        "plain" => (1.0, 30.0),
        _ => (1.0, 60.0),
    };
    trial.repaired(changed, time * pace * stretch);
    time * pace * stretch
}

pub fn star(title: &str, label: &str) -> NetworkPicture {
    let positions = [(0.0, 0.0), (2.0, 1.0), (-2.0, 1.0), (-1.0, -1.0), (1.5, -1.0)].into();
    NetworkPicture {
        title: title.into(),
        positions,
        edges: (1..5).map(|leaf| (0, leaf)).collect(),
        labels: (0..5).map(|node| format!("{node} {label}")).collect(),
        changed: vec![1.0, 1.0, 1.0, 0.0, 0.0],
        victims: vec![0],
    }
}
