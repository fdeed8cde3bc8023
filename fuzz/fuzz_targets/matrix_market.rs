#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| faultgap_fuzz::read(
    faultgap_topology::Format::MatrixMarket,
    bytes
));
