//! Matrix Market's coordinate format: a banner, a row of sizes, and a row for each entry. Ids run from 1.

use super::table::Rows;
use crate::{
    file::{
        builder::GraphBuilder,
        error::{At, Parsed, refuse, refuse_with_hint},
        wanted::Entries,
        wording::excerpt,
    },
    links::LinkValues,
};

pub(super) fn read(rows: Rows, builder: &mut GraphBuilder) -> Parsed<()> {
    let banner = rows.take(1).map(|row| row.text.to_lowercase()).collect::<String>();
    if banner.contains("array") {
        return refuse_with_hint(
            0,
            "this is a dense Matrix Market file",
            "save it as a sparse matrix, or as CSV",
        );
    }
    let mut rows = rows.uncommented();
    let Some(sizes) = rows.next() else { return refuse(0, "the row of sizes is missing") };
    let numbers: Result<Vec<u64>, _> = sizes.text.split_whitespace().map(str::parse).collect();
    let (nodes, entries) = match numbers.as_deref() {
        Ok(&[height, width, entries]) if height == width => (height, entries),
        Ok([height, width, _]) => {
            return refuse(
                sizes.at,
                format!("the matrix is {height} by {width}, and that of a graph is square"),
            );
        }
        _ => return refuse(sizes.at, "expected the numbers of rows, columns and entries"),
    };
    builder.limits.check(nodes, 0).at(sizes.at)?;
    (1..=nodes).try_for_each(|id| builder.node(id.to_string().into()).map(drop)).at(sizes.at)?;

    let mut meanings = builder.wanted.columns.clone();
    meanings.retain(|&(column, _)| column >= 2);
    match builder.wanted.entries {
        Entries::Latencies(meaning) => meanings.push((2, meaning)),
        Entries::Unstated if meanings.is_empty() && !banner.contains("pattern") => builder.notes.push(
            "ignored the entries' values; `latency: {kind: matrix, ...}` takes them as latencies".to_owned(),
        ),
        _ => {}
    }
    let directed = banner.contains("general");
    for row in rows {
        let mut cells = row.text.split_ascii_whitespace();
        let mut end = || cells.next()?.parse::<u64>().ok().filter(|id| (1..=nodes).contains(id));
        let Some((from, to)) = end().zip(end()) else {
            return refuse(
                row.at,
                format!("`{}` does not start with two ids from 1 to {nodes}", excerpt(row.text)),
            );
        };
        let mut values = LinkValues::default();
        for &(column, meaning) in &meanings {
            values[meaning.quantity] =
                meaning.parse(cells.clone().nth(column - 2).unwrap_or("")).at(row.at)?;
        }
        builder.edge((from as u32 - 1, to as u32 - 1), directed, values).at(row.at)?;
    }
    match builder.edges.ends.len() as u64 {
        found if found == entries => Ok(()),
        found => refuse(sizes.at, format!("this row announces {entries} entries, but {found} follow")),
    }
}
