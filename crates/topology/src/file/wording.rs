//! Pieces of the messages about a file.

/// `1 edge`, `2 edges`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A piece of a file that is short and plain enough to quote in a message.
pub fn excerpt(text: &str) -> String {
    let start = text.chars().take(40).map(|c| if c.is_control() { ' ' } else { c });
    start.chain(text.chars().nth(40).map(|_| '…')).collect()
}

/// The first few of `items`, with commas between them.
pub fn first_few(items: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 5;
    let more = (items.len() > SHOWN).then(|| format!("and {} more", items.len() - SHOWN));
    items.take(SHOWN).chain(more).collect::<Vec<_>>().join(", ")
}
