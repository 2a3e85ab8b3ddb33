//! The `rxsim` program.

fn main() -> std::process::ExitCode {
    rxsim::cli::main()
}
