//! Measured delays from a file: the output of `ping`, a column of a table, or one on each line.

use faultgap_settings::{Duration, Problem, parse_number};
use faultgap_topology::TimeUnit;

/// Words in a heading that mark its column as round trips, and as one-way delays.
const ROUND_TRIP: [&str; 5] = ["rtt", "ping", "roundtrip", "round", "trip"];
const ONE_WAY: [&str; 3] = ["latency", "delay", "owd"];
const SEPARATORS: [char; 3] = ['\t', ';', ','];
/// How tables write a probe that got no answer.
const MISSING: [&str; 6] = ["", "na", "n/a", "nan", "null", "timeout"];

/// How to read a file of samples, where the file itself does not say.
pub(super) struct Reading<'a> {
    pub path: &'a str,
    pub column: Option<&'a str>,
    pub unit: Option<TimeUnit>,
}

pub(super) struct Samples {
    pub delays: Vec<Duration>,
    /// The file says that they are round trips.
    pub are_round_trips: bool,
}

impl Reading<'_> {
    /// Problems are under the key that is at fault.
    pub fn read(&self, text: &str) -> Result<Samples, Problem> {
        let lines = text
            .lines()
            .flat_map(|line| line.split('\r'))
            .map(|line| line.split('#').next().unwrap_or_default().trim());
        let lines: Vec<(usize, &str)> = (1..).zip(lines).filter(|(_, line)| !line.is_empty()).collect();
        let is_sample = |line: &str| line.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
        match &lines[..] {
            _ if lines.iter().any(|(_, line)| ping_time(line).is_some()) => self.ping(&lines),
            [(_, header), rows @ ..] if !is_sample(header) => self.table(header, rows),
            [(number, header), rows @ ..] if numbers_columns(header) => match self.column {
                Some(_) => self.table(header, rows),
                None => Err(self.at_line(
                    *number,
                    Problem::new("this row may be a header, since pandas numbers columns that have no names")
                        .hint("if so, set `column` to the number above the delays; if it is a sample, write `0ms`"),
                )),
            },
            _ if self.column.is_some() => Err(Problem::unused("column", "the file has no row of headings")),
            _ => {
                let cells: Vec<_> = lines.iter().map(|&(number, line)| (number, line.to_owned())).collect();
                Ok(Samples { delays: self.delays(&cells, None)?, are_round_trips: false })
            }
        }
    }

    fn ping(&self, lines: &[(usize, &str)]) -> Result<Samples, Problem> {
        if self.column.is_some() {
            return Err(Problem::unused("column", "the file is the output of `ping`"));
        }
        let mut cells = Vec::new();
        for &(number, line) in lines.iter().filter(|(_, line)| !line.contains("DUP!")) {
            match ping_time(line) {
                Some(('<', bound)) => {
                    let problem =
                        Problem::new(format!("this round trip is only known to be below {bound}ms"));
                    return Err(
                        self.at_line(number, problem.hint("measure with a tool that shows fractions"))
                    );
                }
                time => cells.extend(time.map(|(_, time)| (number, time))),
            }
        }
        Ok(Samples { delays: self.delays(&cells, Some("ms"))?, are_round_trips: true })
    }

    fn table(&self, header: &str, rows: &[(usize, &str)]) -> Result<Samples, Problem> {
        let separator = SEPARATORS.into_iter().find(|&sign| header.contains(sign)).unwrap_or(',');
        let lines = rows.iter().fold(header.to_owned(), |text, (_, row)| text + "\n" + row);
        let mut table = csv::ReaderBuilder::new()
            .delimiter(separator as u8)
            .trim(csv::Trim::All)
            .from_reader(lines.as_bytes());
        let headings = table.headers().cloned().unwrap_or_default();
        let column = self.find_column(&headings.iter().collect::<Vec<_>>())?;
        let cell = |(row, &(number, _)): (csv::Result<csv::StringRecord>, &(usize, &str))| match row {
            // Where commas do not part the cells, one is a decimal point.
            Ok(row) if separator != ',' => Ok((number, row[column].replace(',', "."))),
            Ok(row) => Ok((number, row[column].to_owned())),
            Err(_) => Err(self.at_line(number, Problem::new("this row has not one cell for each heading"))),
        };
        let cells: Vec<_> = table.records().zip(rows).map(cell).collect::<Result<_, _>>()?;
        let unit = unit_in(&headings[column]);
        let are_round_trips = mentions(&headings[column], &ROUND_TRIP);
        Ok(Samples { delays: self.delays(&cells, unit.as_deref())?, are_round_trips })
    }

    fn find_column(&self, headings: &[&str]) -> Result<usize, Problem> {
        // `ping` and `round` also head the probes' numbers. So may any name without a unit, if another has one.
        let any_unit = headings.iter().any(|heading| unit_in(heading).is_some());
        let is_delay = |heading: &str| match unit_in(heading) {
            Some(_) => mentions(heading, &ROUND_TRIP) || mentions(heading, &ONE_WAY),
            None => {
                !any_unit && (mentions(heading, &["rtt", "roundtrip", "trip"]) || mentions(heading, &ONE_WAY))
            }
        };
        let fits = |&column: &usize| match self.column {
            Some(wanted) => headings[column] == wanted,
            None => headings.len() == 1 || is_delay(headings[column]),
        };
        match ((0..headings.len()).filter(fits).collect::<Vec<_>>().as_slice(), self.column) {
            (&[column], _) => Ok(column),
            ([], Some(wanted)) => Err(Problem::unknown("heading", wanted, headings).within("column")),
            _ => {
                Err(Problem::at("path", format!("no single column of `{}` is plainly the delays", self.path))
                    .hint(format!(
                        "its first row must be the headings; set `column` to one of them: {:.200}",
                        headings.join(", ")
                    )))
            }
        }
    }

    /// `heading_unit` is the unit that the file names, if it does.
    fn delays(
        &self,
        cells: &[(usize, String)],
        heading_unit: Option<&str>,
    ) -> Result<Vec<Duration>, Problem> {
        let cells = cells.iter().filter(|(_, cell)| !MISSING.contains(&cell.to_lowercase().as_str()));
        let given = self.unit.map(|unit| faultgap_settings::inline(&faultgap_settings::write(&unit)));
        let size = |unit: &str| format!("1{unit}").parse::<Duration>().ok();
        match (&given, heading_unit) {
            (Some(given), Some(named)) if size(given) != size(named) => {
                return Err(Problem::at("unit", format!("the file says `{named}`")).hint("remove it"));
            }
            (Some(_), None) if cells.clone().all(|(_, cell)| parse_number(cell).is_none()) => {
                return Err(Problem::unused("unit", "every sample has a unit of its own"));
            }
            _ => {}
        }
        let delay = |(number, cell): &(usize, String)| {
            let parsed = match (parse_number(cell), given.as_deref().or(heading_unit)) {
                (Some(_), Some(unit)) => format!("{cell}{unit}").parse(),
                (Some(_), None) => {
                    cell.parse().map_err(|bad: Problem| bad.hint("set `unit` to ns, us, ms or s"))
                }
                (None, _) => cell.parse(),
            };
            parsed.map_err(|problem| self.at_line(*number, problem))
        };
        cells.map(delay).collect()
    }

    fn at_line(&self, number: usize, problem: Problem) -> Problem {
        Problem { message: format!("{}:{number}: {:.200}", self.path, problem.message), ..problem }
            .within("path")
    }
}

/// The `=` or `<` and the time of a reply, as in `time=20.1 ms`. The word before the sign differs by language.
fn ping_time(line: &str) -> Option<(char, String)> {
    line.match_indices(['=', '<']).find_map(|(place, sign)| {
        let after = &line[place + 1..];
        let unit = after.trim_start_matches(|c: char| c.is_ascii_digit() || ".,".contains(c));
        let number = &after[..after.len() - unit.len()];
        let is_time = line[..place].ends_with(char::is_alphabetic) && unit.trim_start().starts_with("ms");
        (is_time && !number.is_empty())
            .then(|| (if sign == "<" { '<' } else { '=' }, number.replace(',', ".")))
    })
}

/// Whether a line is `0`, or `0,1` and so on.
fn numbers_columns(line: &str) -> bool {
    line.split(SEPARATORS).enumerate().all(|(column, cell)| cell == column.to_string())
}

fn mentions(heading: &str, known: &[&str]) -> bool {
    words(heading).iter().any(|word| known.contains(&word.as_str()))
}

/// The unit of time in a heading. `min`, `h` and `d` are not units there.
fn unit_in(heading: &str) -> Option<String> {
    let is_unit = |word: &String| {
        format!("1{word}").parse().is_ok_and(|one: Duration| one <= Duration::from_millis(1000))
    };
    // As in `usec`.
    words(heading).iter().map(|word| word.strip_suffix("ec").unwrap_or(word).to_owned()).rfind(is_unit)
}

/// A heading's words in lower case: `avgRTT (ms)` has `avg`, `rtt` and `ms`.
fn words(heading: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in heading.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    spaced
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}
