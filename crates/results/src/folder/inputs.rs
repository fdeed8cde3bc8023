use std::{collections::BTreeMap, fs, path::Path, sync::Arc};

use serde::{Deserialize, Serialize};

use super::commit;
use crate::Error;

/// The files that a campaign was run from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inputs {
    /// The scenario file's name.
    pub scenario_name: String,
    pub scenario: Arc<[u8]>,
    /// The files that the scenario names, by path as it writes them.
    pub files: BTreeMap<String, Arc<[u8]>>,
}

/// Where a folder keeps its [`Inputs`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Copies {
    scenario_name: String,
    scenario: String,
    files: BTreeMap<String, String>,
}

/// A short file name of ASCII letters, digits and dashes that resembles `text`. It is empty if nothing does.
pub fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    slug.truncate(80);
    slug
}

impl Inputs {
    pub(super) fn copies(&self) -> Copies {
        let stored = |(number, path): (u32, &String)| {
            let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
            let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
            let stored = format!("inputs/{number}-{}.{}", slug(stem), slug(extension));
            (path.clone(), stored.trim_end_matches('.').to_owned())
        };
        Copies {
            scenario_name: self.scenario_name.clone(),
            scenario: "inputs/scenario.yaml".into(),
            files: (1..).zip(self.files.keys()).map(stored).collect(),
        }
    }

    pub(super) fn store(&self, dir: &Path) -> Result<(), Error> {
        let copies = self.copies();
        let contents = [&self.scenario].into_iter().chain(self.files.values());
        copies.stored_names().zip(contents).try_for_each(|(name, bytes)| commit::write(dir, name, bytes))
    }

    /// The first file that is not the same in both. Line endings aside: a checkout may have changed those.
    pub(super) fn difference(&self, other: &Self) -> Option<String> {
        let same = |a: &[u8], b: &[u8]| {
            let kept = |byte: &&u8| **byte != b'\r';
            a == b || a.iter().filter(kept).eq(b.iter().filter(kept))
        };
        if !same(&self.scenario, &other.scenario) {
            return Some("scenario file".into());
        }
        let changed = |path: &&String| match (self.files.get(*path), other.files.get(*path)) {
            (Some(ours), Some(theirs)) => !same(ours, theirs),
            _ => true,
        };
        self.files.keys().chain(other.files.keys()).find(changed).map(|path| format!("`{path}`"))
    }
}

impl Copies {
    pub fn stored_names(&self) -> impl Iterator<Item = &String> {
        [&self.scenario].into_iter().chain(self.files.values())
    }

    pub fn load(&self, dir: &Path) -> Result<Inputs, Error> {
        let read = |name: &String| {
            let path = dir.join(name);
            fs::read(&path).map(Arc::from).map_err(|cause| Error::reading(&path, cause))
        };
        let files = self.files.iter().map(|(path, stored)| Ok((path.clone(), read(stored)?)));
        Ok(Inputs {
            scenario_name: self.scenario_name.clone(),
            scenario: read(&self.scenario)?,
            files: files.collect::<Result<_, Error>>()?,
        })
    }
}
