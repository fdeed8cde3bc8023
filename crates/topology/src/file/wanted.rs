//! Which attributes, columns or entries of a file the scenario takes values from.

use faultgap_settings::Problem;
use foldhash::{HashMap, HashSet};

use super::meaning::{Meaning, Measured};
use crate::{
    BandwidthFrom, FileSpec, JitterFrom, LatencyFrom, LossFrom, RateUnit, TimeUnit,
    links::{LinkQuantity, MISSING},
};

/// By default, nothing is wanted.
#[derive(Default)]
pub(super) struct Wanted {
    names: Vec<(String, Meaning)>,
    /// Counted from 0.
    pub columns: Vec<(usize, Meaning)>,
    pub entries: Entries,
    /// The quantities that the scenario asks for, which the file must have.
    pub asked: Vec<LinkQuantity>,
    /// The quantities that the scenario says nothing of.
    pub unstated: Vec<LinkQuantity>,
    /// Each attribute met so far, with its meaning if it is used.
    pub met: HashMap<String, Option<Meaning>>,
    /// The attributes of the graph as a whole.
    pub of_graph: HashSet<String>,
    /// Whether a jitter that nobody asked for could not be read.
    pub skipped_jitter: bool,
}

/// What to make of the entries of a matrix.
#[derive(Clone, Copy, Default)]
pub(super) enum Entries {
    #[default]
    Ignored,
    /// The scenario does not say, which will do for a matrix of zeros and ones.
    Unstated,
    Latencies(Meaning),
}

/// Where the scenario says that a quantity is.
enum ValueSource<'s> {
    Unstated,
    Attribute(&'s Option<String>),
    Column(u32),
    Elsewhere,
}

impl Wanted {
    pub fn new(spec: &FileSpec) -> Result<Self, Problem> {
        let mut wanted = Self::default();
        wanted.want_latency(&spec.latency)?;
        wanted.want_loss(&spec.loss)?;
        let (place, unit) = match &spec.jitter {
            None => (ValueSource::Unstated, None),
            Some(JitterFrom::Attribute { name, unit }) => (ValueSource::Attribute(name), *unit),
            Some(JitterFrom::Column { number, unit }) => (ValueSource::Column(*number), *unit),
            Some(JitterFrom::Ignore) => (ValueSource::Elsewhere, None),
        };
        wanted.want(place, &["jitter"], directly(LinkQuantity::Jitter, time_unit(unit)))?;
        let (place, unit) = match &spec.bandwidth {
            None => (ValueSource::Unstated, None),
            Some(BandwidthFrom::Attribute { name, unit }) => (ValueSource::Attribute(name), *unit),
            Some(BandwidthFrom::Column { number, unit }) => (ValueSource::Column(*number), *unit),
            Some(BandwidthFrom::Ignore) => (ValueSource::Elsewhere, None),
        };
        let usual: &[&str] = if spec.bandwidth.is_some() { &["bandwidth"] } else { &[] };
        wanted.want(place, usual, directly(LinkQuantity::Bandwidth, rate_unit(unit)))?;
        Ok(wanted)
    }

    fn want_latency(&mut self, from: &Option<LatencyFrom>) -> Result<(), Problem> {
        let (place, unit, round_trip) = match *from {
            None => {
                self.entries = Entries::Unstated;
                (ValueSource::Unstated, None, None)
            }
            Some(LatencyFrom::Attribute { ref name, unit, round_trip }) => {
                (ValueSource::Attribute(name), unit, round_trip)
            }
            Some(LatencyFrom::Column { number, unit, round_trip }) => {
                (ValueSource::Column(number), unit, round_trip)
            }
            Some(LatencyFrom::Matrix { unit, round_trip }) => {
                self.entries = Entries::Latencies(latency(unit, Some(round_trip)));
                self.asked.push(LinkQuantity::Latency);
                return Ok(());
            }
            Some(LatencyFrom::Coordinates { .. } | LatencyFrom::Ignore) => return Ok(()),
        };
        self.want(place, &["latency"], latency(unit, round_trip))
    }

    fn want_loss(&mut self, from: &Option<LossFrom>) -> Result<(), Problem> {
        let (place, percent, delivered) = match *from {
            None => (ValueSource::Unstated, false, None),
            Some(LossFrom::Attribute { ref name, percent, delivered }) => {
                (ValueSource::Attribute(name), percent, delivered)
            }
            Some(LossFrom::Column { number, percent, delivered }) => {
                (ValueSource::Column(number), percent, delivered)
            }
            Some(LossFrom::Ignore) => return Ok(()),
        };
        let measured = Measured::Delivered.if_stated(delivered);
        let meaning =
            Meaning { quantity: LinkQuantity::Loss, unit: if percent { "%" } else { "" }, measured };
        self.want(place, &["packet_loss", "packetloss", "loss"], meaning)
    }

    fn want(&mut self, place: ValueSource, usual: &[&str], meaning: Meaning) -> Result<(), Problem> {
        match place {
            ValueSource::Elsewhere => return Ok(()),
            ValueSource::Unstated => self.unstated.push(meaning.quantity),
            ValueSource::Attribute(_) | ValueSource::Column(_) => self.asked.push(meaning.quantity),
        }
        match place {
            ValueSource::Column(0) => {
                return Err(Problem::at("number", "columns count from 1").within(meaning.quantity.key()));
            }
            ValueSource::Column(number) => self.columns.push((number as usize - 1, meaning)),
            ValueSource::Attribute(Some(name)) => self.names.push((name.clone(), meaning)),
            _ => self.names.extend(usual.iter().map(|&name| (name.to_owned(), meaning))),
        }
        Ok(())
    }

    /// The meaning of an edge's attribute or a heading, which may end in a unit: `latency_ms`, `Loss (%)`.
    pub fn named(&mut self, attribute: &str) -> Result<Option<Meaning>, Problem> {
        if let Some(&known) = self.met.get(attribute) {
            return Ok(known);
        }
        let meaning = self.names.iter().find_map(|(name, meaning)| {
            let (start, rest) = attribute.split_at_checked(name.len())?;
            let unit = start.eq_ignore_ascii_case(name).then(|| meaning.unit_spelled(rest))??;
            Some(meaning.in_unit(unit, attribute).and_then(|meaning| meaning.under(attribute)))
        });
        let meaning = meaning.transpose()?;
        self.met.insert(attribute.to_owned(), meaning);
        Ok(meaning)
    }

    /// The value that `text` spells. Many files have a bare `jitter`, which is no reason to refuse them.
    pub fn parse(&mut self, meaning: Meaning, text: &str) -> Result<f64, Problem> {
        meaning.parse(text).or_else(|problem| {
            let harmless =
                meaning.quantity == LinkQuantity::Jitter && self.unstated.contains(&LinkQuantity::Jitter);
            self.skipped_jitter |= harmless;
            if harmless { Ok(MISSING) } else { Err(problem) }
        })
    }
}

pub(super) fn latency(unit: Option<TimeUnit>, round_trip: Option<bool>) -> Meaning {
    let measured = Measured::RoundTrip.if_stated(round_trip);
    Meaning { quantity: LinkQuantity::Latency, unit: time_unit(unit), measured }
}

fn directly(quantity: LinkQuantity, unit: &'static str) -> Meaning {
    Meaning { quantity, unit, measured: Measured::Directly }
}

fn time_unit(unit: Option<TimeUnit>) -> &'static str {
    unit.map_or("", |unit| ["ns", "us", "ms", "s"][unit as usize])
}

fn rate_unit(unit: Option<RateUnit>) -> &'static str {
    unit.map_or("", |unit| {
        ["bit/s", "kbit/s", "Mbit/s", "Gbit/s", "B/s", "kB/s", "MB/s", "GB/s"][unit as usize]
    })
}
