use std::collections::{HashMap, HashSet};

use faultgap_settings::Problem;

/// Names the faults of one list that have none: by their kind, and their number among such faults of that kind. So
/// adding any other fault leaves their names, and with those their draws, as they were.
pub struct DefaultNames {
    given: HashSet<String>,
    counts: HashMap<String, u32>,
}

impl DefaultNames {
    /// `given` has an item for each fault. A problem is under the index of the fault that repeats a name.
    pub fn beside<'a>(given: impl IntoIterator<Item = Option<&'a str>>) -> Result<Self, Problem> {
        let mut names = Self { given: HashSet::new(), counts: HashMap::new() };
        for (index, name) in given.into_iter().enumerate() {
            if let Some(name) = name.filter(|&name| !names.given.insert(name.to_owned())) {
                return Err(Problem::at(
                    &format!("{index}.name"),
                    format!("an earlier fault is also called `{name}`"),
                ));
            }
        }
        Ok(names)
    }

    pub fn next(&mut self, kind: &str) -> String {
        let count = self.counts.entry(kind.to_owned()).or_default();
        loop {
            *count += 1;
            let name = if *count == 1 { kind.to_owned() } else { format!("{kind}-{count}") };
            if !self.given.contains(&name) {
                return name;
            }
        }
    }
}
