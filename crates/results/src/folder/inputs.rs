use std::{
    collections::BTreeMap,
    fs,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use faultgap_settings::decode;
use serde::{Deserialize, Serialize};

use super::commit;
use crate::{Error, manifest::without_trials};

/// The files that a campaign was run from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inputs {
    /// The scenario file's name.
    pub scenario_name: String,
    /// Its canonical path, if it came from a file. This tells an edit of a scenario from another of the same name.
    pub source: Option<PathBuf>,
    pub scenario: Arc<[u8]>,
    /// The files that the scenario names, by path as it writes them.
    pub files: BTreeMap<String, Arc<[u8]>>,
}

/// Where a folder keeps its [`Inputs`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct StoredInputs {
    scenario_name: String,
    /// Relative to the result folder, so that a project can be moved or cloned with its results.
    #[serde(default)]
    source: Option<String>,
    scenario: String,
    files: BTreeMap<String, String>,
    /// Of all the copies. Format 1 has none.
    #[serde(default)]
    crc32: Option<u32>,
}

/// A short file name of ASCII letters, digits and dashes that resembles `text`. It is empty if nothing does.
pub fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    slug.truncate(80);
    slug
}

impl Inputs {
    /// For a result in `dir`.
    pub(super) fn copies(&self, dir: &Path) -> StoredInputs {
        let stored = |(number, path): (u32, &String)| {
            let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
            let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
            let stored = format!("inputs/{number}-{}.{}", slug(stem), slug(extension));
            (path.clone(), stored.trim_end_matches('.').to_owned())
        };
        StoredInputs {
            scenario_name: self.scenario_name.clone(),
            source: self.source.as_ref().and_then(|file| relative(file, dir)),
            scenario: "inputs/scenario.yaml".into(),
            files: (1..).zip(self.files.keys()).map(stored).collect(),
            crc32: Some(self.crc32()),
        }
    }

    /// The scenario, and then the files that it names.
    pub fn contents(&self) -> impl Iterator<Item = &Arc<[u8]>> {
        [&self.scenario].into_iter().chain(self.files.values())
    }

    fn crc32(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        self.contents().flat_map(|bytes| without_returns(bytes)).for_each(|piece| hasher.update(piece));
        hasher.finalize()
    }

    /// The first file that is not the same in both.
    pub fn difference(&self, other: &Self) -> Option<String> {
        match is_same_text(&self.scenario, &other.scenario) {
            true => self.changed_file(other),
            false => Some("scenario file".into()),
        }
    }

    /// The same, but the scenarios may differ in their comments, their layout and their number of trials.
    pub(super) fn difference_in_each_trial(&self, other: &Self) -> Option<String> {
        let settings = |inputs: &Self| without_trials(&decode(&inputs.scenario));
        if settings(self) == settings(other) { self.changed_file(other) } else { self.difference(other) }
    }

    fn changed_file(&self, other: &Self) -> Option<String> {
        let changed = |path: &&String| match (self.files.get(*path), other.files.get(*path)) {
            (Some(ours), Some(theirs)) => !is_same_text(ours, theirs),
            _ => true,
        };
        self.files.keys().chain(other.files.keys()).find(changed).map(|path| format!("`{path}`"))
    }
}

impl StoredInputs {
    pub fn stored_names(&self) -> impl Iterator<Item = &String> {
        [&self.scenario].into_iter().chain(self.files.values())
    }

    /// A copy that is there already is left alone, so that an interruption cannot cut it.
    pub fn store(&self, place: &Path, inputs: &Inputs) -> Result<(), Error> {
        let is_new = |(name, bytes): &(&String, &Arc<[u8]>)| {
            !fs::read(place.join(name)).is_ok_and(|old| old == ***bytes)
        };
        let mut new = self.stored_names().zip(inputs.contents()).filter(is_new);
        new.try_for_each(|(name, bytes)| commit::write(place, name, bytes))
    }

    /// Reads the copies in `place`, which is the result folder `dir` or its stage.
    pub fn load(&self, place: &Path, dir: &Path) -> Result<Inputs, Error> {
        let read = |name: &String| {
            let path = place.join(name);
            fs::read(&path).map(Arc::from).map_err(|cause| Error::reading(&path, cause))
        };
        let files = self.files.iter().map(|(path, stored)| Ok((path.clone(), read(stored)?)));
        Ok(Inputs {
            scenario_name: self.scenario_name.clone(),
            source: self.source(dir),
            scenario: read(&self.scenario)?,
            files: files.collect::<Result<_, Error>>()?,
        })
    }

    /// The contents of the copies, unless one has been edited or lost.
    pub fn load_unchanged(&self, place: &Path) -> Option<Inputs> {
        self.load(place, place).ok().filter(|inputs| self.crc32.is_none_or(|crc| crc == inputs.crc32()))
    }

    /// Names the scenario of the result in `dir`, unless the `new` one is an edit or a copy of it.
    pub fn other_file(&self, dir: &Path, new: &Self, inputs: &Inputs) -> Option<String> {
        let is_copy = || self.load(dir, dir).is_ok_and(|own| own.difference(inputs).is_none());
        (self.source != new.source && !is_copy()).then(|| match self.source(dir) {
            Some(file) => format!("another scenario file, `{}`", file.display()),
            None => format!("a scenario called `{}` that is not the same as this one", self.scenario_name),
        })
    }

    /// The file need not exist any more.
    fn source(&self, dir: &Path) -> Option<PathBuf> {
        let mut file = dir.canonicalize().ok()?;
        for part in Path::new(self.source.as_ref()?).components() {
            if part == Component::ParentDir { _ = file.pop() } else { file.push(part) }
        }
        Some(file)
    }
}

/// The way from `dir` to `file`, with the same separator on every system.
fn relative(file: &Path, dir: &Path) -> Option<String> {
    let way = pathdiff::diff_paths(file, dir.canonicalize().ok()?)?;
    let text = way.to_string_lossy();
    Some(if way.is_relative() { text.replace(std::path::MAIN_SEPARATOR, "/") } else { text.into_owned() })
}

/// Line endings aside: a checkout may have changed those.
fn is_same_text(a: &[u8], b: &[u8]) -> bool {
    a == b || without_returns(a).flatten().eq(without_returns(b).flatten())
}

fn without_returns(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|byte| *byte == b'\r')
}
