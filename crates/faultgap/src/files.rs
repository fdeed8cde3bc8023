//! The files that commands write outside a result folder.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    sync::Arc,
};

use clap::Args;
use faultgap_results::{Error, slug};
use faultgap_verify::Standalone;

use crate::Failure;

pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(|cause| Error::reading(path, cause))
}

/// Writes a file, and the folders above it. One that exists is an error unless it is to be replaced.
pub fn save(path: &Path, bytes: impl AsRef<[u8]>, replace: bool) -> Result<(), Failure> {
    let write = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        if replace { File::create(path) } else { File::create_new(path) }?.write_all(bytes.as_ref())
    };
    write().map_err(|cause| Failure::could_not_finish(format!("cannot write `{}`: {cause}", path.display())))
}

/// Writes files into `dir`, or none if one of them exists and is not to be replaced.
pub fn save_all(dir: &Path, files: &[(impl AsRef<Path>, Vec<u8>)], replace: bool) -> Result<(), Failure> {
    if let Some(path) = files.iter().map(|(name, _)| dir.join(name)).find(|path| !replace && is_taken(path)) {
        return Err(Failure::bad_input(format!("`{}` already exists", path.display()))
            .hint("add --force to overwrite it"));
    }
    files.iter().try_for_each(|(name, bytes)| save(&dir.join(name), bytes, replace))
}

/// Where a file about the scenario with this name goes by default.
pub fn usual_path(name: &str, ending: &str) -> PathBuf {
    Path::new("reports").join(format!("{}-{ending}", slug(name)).trim_start_matches('-'))
}

/// A link to nothing counts too.
pub fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Where `check`, `search` and `shrink` write the scenario that they find.
#[derive(Args)]
pub struct FileArgs {
    /// The scenario file to write. By default, a new one in reports/.
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace that file if it exists.
    #[arg(long, requires = "out")]
    force: bool,
}

impl FileArgs {
    /// Refuses a file that is in the way, before any work is done.
    pub fn check(&self) -> Result<(), Failure> {
        match &self.out {
            Some(path) if path.is_dir() => {
                Err(Failure::bad_input(format!("`{}` is a folder", path.display())))
            }
            Some(path) if path.exists() && !self.force => {
                let message = format!("`{}` exists", path.display());
                Err(Failure::bad_input(message).hint("name another file, or add --force"))
            }
            _ => Ok(()),
        }
    }

    /// Writes the scenario and what it names. A name that holds something else gets a number.
    pub fn save(&mut self, scenario: &Standalone, name: &str, what: &str) -> Result<PathBuf, Failure> {
        let usual = || usual_path(name, &format!("{what}.yaml"));
        let (wanted, force) = (self.out.clone().unwrap_or_else(usual), std::mem::take(&mut self.force));
        let stem = wanted.file_stem().unwrap_or_default().to_string_lossy();
        let numbered = (2..).map(|number| wanted.with_file_name(format!("{stem}-{number}.yaml")));
        let is_free = |(path, bytes): &(PathBuf, Arc<[u8]>)| {
            !path.exists() || fs::read(path).is_ok_and(|old| *old == **bytes)
        };
        let mut places = [wanted.clone()].into_iter().chain(numbered).map(|path| scenario.files_at(&path));
        let files = places.find(|files| force || files.iter().all(is_free)).expect("the numbers never end");
        for (path, bytes) in files.iter().rev().filter(|(path, _)| force || !path.exists()) {
            save(path, bytes, force)?;
        }
        Ok(files[0].0.clone())
    }
}
