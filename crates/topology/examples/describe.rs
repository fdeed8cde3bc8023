//! Describes graph files, one line of JSON each, and says on stderr how long each took to load.

use std::{env, error::Error, fs, time::Instant};

use faultgap_topology::{Limits, describe};

fn main() -> Result<(), Box<dyn Error>> {
    for path in env::args().skip(1) {
        let start = Instant::now();
        let limits = Limits { nodes: u64::MAX, edges: u64::MAX };
        let description =
            describe(&path, &fs::read(&path)?, limits).map_err(|problem| problem.to_string())?;
        eprintln!("{path}: {:.3} s", start.elapsed().as_secs_f64());
        println!("{}", serde_json::to_string(&description)?);
    }
    Ok(())
}
