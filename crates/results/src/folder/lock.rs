use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use same_file::Handle;

use crate::{Error, error::Writing};

const LOCK: &str = ".faultgap-lock";

/// The sole right to change a folder. The system releases it when its process dies, so it never goes stale.
#[derive(Debug)]
pub(super) struct Lock {
    path: PathBuf,
    _held: Handle,
}

impl Lock {
    pub fn take(dir: &Path) -> Result<Self, Error> {
        let path = dir.join(LOCK);
        loop {
            let file = File::options().create(true).append(true).read(true).open(&path).writing(dir)?;
            // Some cluster file systems have no locks, and each says so with an error of its own. Refusing them would
            // leave no way to run there.
            if let Err(TryLockError::WouldBlock) = file.try_lock() {
                return Err(Error::bad_input(format!("another faultgap is writing to `{}`", dir.display()))
                    .hint("wait for it to end, or give each run a folder of its own with --out"));
            }
            // The last holder may have removed the file between our opening and locking it.
            let held = Handle::from_file(file).writing(&path)?;
            match Handle::from_path(&path) {
                Ok(current) if current == held => return Ok(Self { path, _held: held }),
                Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                    return Err(Error::writing(&path, cause));
                }
                _ => {}
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
