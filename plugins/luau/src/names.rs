//! The names that a script may give.

use faultgap_settings::Problem;

/// Refuses a name that Luau could not use as a field, or that is `taken`.
pub fn check_name(name: &str, taken: &[&str]) -> Result<(), Problem> {
    let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_word {
        Err(Problem::new(format!("`{name}` is not a name"))
            .hint("use a letter, then letters, digits and `_`"))
    } else if taken.contains(&name) {
        Err(Problem::new(format!("the name `{name}` is taken")).hint("choose another"))
    } else {
        Ok(())
    }
}

/// Refuses what could not be shown as the name of a timer, a kind of message or a property.
pub fn check_label(name: &str, longest: usize) -> Result<(), Problem> {
    if name.trim().is_empty() || name.len() > longest || name.contains(char::is_control) {
        return Err(Problem::new(format!("a name is one line of up to {longest} bytes")));
    }
    Ok(())
}
