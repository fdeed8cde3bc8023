//! `summary.md`, made to be read as a CI job summary. It links to no chart, since those links would be dead there.

use faultgap_metrics::Conclusion;

use crate::document::{Entry, Report, Table, Tone};

const MOST_ROWS: usize = 60;

pub fn summary(document: &Report) -> String {
    let mut blocks = vec![format!("# {}", escape(&document.name))];
    blocks.extend((!document.description.is_empty()).then(|| escape(&document.description)));
    blocks.push(format!(
        "{} {}.",
        verdict(document.status.map(|status| status.conclusion), &document.verdict),
        document.scope
    ));
    blocks.extend(list(&document.finding));
    blocks.extend(document.cautions.iter().map(|caution| format!("> {}", escape(caution))));
    blocks.extend(section("Expectations", &document.expectations, ""));
    blocks.extend(table(&document.intervals));
    blocks.extend(table(&document.failures));
    blocks.extend(section("Missed strikes", &document.missed, ""));
    blocks.extend(section("Results", &document.results, "Brackets hold 95% confidence intervals."));
    blocks.extend(section("Growth", &document.growth, ""));
    blocks.extend(section("Live beside the simulation", &document.beside, ""));
    blocks.extend(section("Paired comparison", &document.contrasts, ""));
    blocks.push("`report.html` has the charts and the worst trials, and `summary.json` every figure.".into());
    blocks.join("\n\n") + "\n"
}

pub fn verdict(conclusion: Option<Conclusion>, words: &str) -> String {
    match conclusion {
        Some(Conclusion::Holds) => format!("✅ **{words}**"),
        Some(Conclusion::NotShown) => format!("⚠️ **{words}**"),
        Some(Conclusion::Broken) => format!("❌ **{words}**"),
        None => words.to_owned(),
    }
}

pub fn list(sentences: &[String]) -> Option<String> {
    let items: Vec<String> = sentences.iter().map(|sentence| format!("- {}", escape(sentence))).collect();
    (!items.is_empty()).then(|| items.join("\n"))
}

pub fn section(title: &str, contents: &Table, note: &str) -> Option<String> {
    Some(format!("## {title}\n\n{}\n\n{note}", table(contents)?).trim_end().to_owned())
}

fn table(table: &Table) -> Option<String> {
    let line = |entries: Vec<String>| format!("| {} |", entries.join(" | "));
    let (rows, more) = table.first(MOST_ROWS);
    let mut lines = vec![
        line(table.columns.iter().map(|column| escape(&column.title)).collect()),
        line(table.columns.iter().map(|column| if column.numeric { "--:" } else { "---" }.into()).collect()),
    ];
    lines.extend(rows.iter().map(|row| line(row.iter().map(entry).collect())));
    lines.extend(more.map(|more| format!("\n{more}")));
    (!rows.is_empty()).then(|| lines.join("\n"))
}

fn entry(entry: &Entry) -> String {
    let text = match entry.tone {
        Tone::Command => format!("`{}`", entry.text),
        Tone::Bad | Tone::Doubt => format!("**{}**", escape(&entry.text)),
        Tone::Plain | Tone::Good => escape(&entry.text),
    };
    if entry.note.is_empty() { text } else { format!("{text} ({})", escape(&entry.note)) }
}

/// One line of text that no Markdown reader takes for markup, a link, a mention or a formula.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (place, c) in text.char_indices() {
        let (before, after) = (&text[..place], &text[place + c.len_utf8()..]);
        let inside_word = before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
        let numbers_a_list =
            || place > 0 && before.bytes().all(|byte| byte.is_ascii_digit()) && after.starts_with(' ');
        let special = match c {
            '\\' | '`' | '*' | '[' | ']' | '|' | '#' | '~' | '$' | '@' => true,
            '_' => !inside_word,
            ':' => !after.starts_with(' '),
            '-' | '+' | '=' => place == 0 && !after.starts_with(|c: char| c.is_ascii_digit()),
            '.' | ')' => numbers_a_list() || before.ends_with("www"),
            _ => false,
        };
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            _ => escaped.extend(special.then_some('\\').into_iter().chain([c])),
        }
    }
    escaped
}
