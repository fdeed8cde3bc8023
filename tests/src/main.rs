fn main() -> std::process::ExitCode {
    faultgap::main(&faultgap::Catalogue::default())
}
