fn main() -> std::process::ExitCode {
    sbatchlint::cli::main()
}
