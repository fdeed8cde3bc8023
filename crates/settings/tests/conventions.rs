use faultgap_settings::{
    Bandwidth, Duration, Entry, Files, NoOptions, Probability, Problem, Value, choose, in_force, inline,
    read, write,
};
use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum Delay {
    #[serde(rename = "_scalar")]
    Constant(Duration),
    Instant,
    Uniform {
        min: Duration,
        max: Duration,
    },
}

fn parse<T: serde::de::DeserializeOwned>(yaml: &str) -> Result<T, Problem> {
    read(&serde_yaml::from_str::<Value>(yaml).unwrap())
}

#[test]
fn spellings_of_one_value_agree() {
    for text in ["1000", "1_000", "1e3", "'1000'", "1000.0", "'0x3e8'", "'+1000'"] {
        assert_eq!(parse::<u32>(text), Ok(1000), "{text}");
    }
    for text in ["1.5ms", "1500 µs", "1500μs", "1_500us", "0.0015 s", "1.5e6ns"] {
        assert_eq!(parse(text), Ok(Duration(1_500_000)), "{text}");
    }
    for text in ["0.007", "0.7%", "0.7 %", "'7e-3'"] {
        assert_eq!(parse(text), Ok(Probability(0.007)), "{text}");
    }
    assert_eq!(parse::<u64>("'18446744073709551615'"), Ok(u64::MAX));
}

#[test]
fn bandwidths_tell_bits_from_bytes() {
    for text in ["8Mbit/s", "8 Mbps", "8000kbit/s", "8 Mbit", "8mbit", "1MB/s", "0.008 Gb/s", "8e6bps"] {
        assert_eq!(parse(text), Ok(Bandwidth(8_000_000)), "{text}");
    }
    assert_eq!(parse("1 KiB/s"), Ok(Bandwidth(8192)));
    for rate in [1, 8192, 1_500_000, 123_456_789_012_345].map(Bandwidth) {
        assert_eq!(read(&write(&rate)), Ok(rate));
    }
    for (text, words) in
        [("100", "no unit"), ("1MB", "unknown unit"), ("0bit/s", "below"), ("1,5Mbps", "point")]
    {
        assert!(parse::<Bandwidth>(text).unwrap_err().to_string().contains(words), "{text}");
    }
}

#[test]
fn choices_read_back_as_written() {
    for text in ["[2.5ms, 1h, 90s, 0s]", "[instant]", "[{kind: uniform, min: 1ns, max: 1000.001us}]"] {
        assert_eq!(inline(&write(&parse::<Vec<Delay>>(text).unwrap())), text);
    }
    assert_eq!(parse("{kind: instant}"), Ok(Delay::Instant));
}

#[test]
fn absent_options_are_left_out_and_nulls_stay() {
    #[derive(Serialize)]
    struct Options {
        absent: Option<u32>,
        values: Value,
    }
    let values = serde_yaml::from_str("{up: null, by_port: {1: null}}").unwrap();
    assert_eq!(inline(&write(&Options { absent: None, values })), "{values: {up: null, by_port: {1: null}}}");
}

#[test]
fn a_later_entry_replaces_an_earlier_one_of_its_name() {
    let entry = |name, number: u32| Entry::new(name, "", move |_: NoOptions, _| Ok(number));
    let entries = [entry("a", 1), entry("b", 2), entry("a", 3)];
    assert_eq!(choose("letter", &entries, &"a".into(), &Files::default()).unwrap().0, 3);
    assert!(in_force(&entries).map(|entry| entry.name).eq(["b", "a"]));
}

#[test]
fn problems_name_the_key_and_the_cause() {
    for (text, key, words) in [
        ("[1ms, {kind: uniform, min: 1ms, mxa: 2ms}]", "1.mxa", "did you mean `max`"),
        ("[{kind: Uniform}]", "0.kind", "did you mean `uniform`"),
        ("[{kind: uniform, min: 5, max: 1s}]", "0.min", "has no unit"),
        ("[{kind: uniform, min: 5ms}]", "0", "`max` is missing"),
        ("[{kind: instant, min: 5ms}]", "0.min", "unknown key"),
        ("['1,5ms']", "0", "with a point"),
        ("[5m]", "0", "unknown unit"),
        ("[1e30h]", "0", "too long"),
        ("[0.1ns]", "0", "tick"),
        ("[-1s]", "0", "not a duration"),
    ] {
        let problem = parse::<Vec<Delay>>(text).unwrap_err();
        assert_eq!(problem.key(), key, "{text}");
        assert!(problem.to_string().contains(words), "{text}: {problem}");
    }
    assert!(parse::<Probability>("30").unwrap_err().to_string().contains("did you mean 30%"));
    assert!(parse::<u32>("-1").is_err() && parse::<u32>("1.5").is_err() && parse::<f64>(".nan").is_err());
}
