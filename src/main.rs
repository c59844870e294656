fn main() -> std::process::ExitCode {
    vitro::main()
}
