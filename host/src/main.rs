//! The `exacta` command. It parses arguments, hands `exacta-input`'s batches to `exacta-engine`,
//! and prints what comes back.

mod cli;

fn main() -> std::process::ExitCode {
    cli::run()
}
