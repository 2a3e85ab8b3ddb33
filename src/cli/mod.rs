//! Arguments in, exit code out. This module serves the program and is no part of the library's interface.

mod asked;
mod calibrate;
mod common;
mod compare;
mod completions;
mod diagnose;
mod explain;
mod import;
mod keys;
mod list;
mod measure;
mod merge;
mod plan;
mod progress;
mod reproduce;
mod run;
mod scenario_out;
mod schema;
mod show;
mod sweep;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::OnceLock;

use clap::{Parser, Subcommand};

use common::Status;

/// What starts rxsim, where that is not the running executable.
static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// Simulates Linux's NIC receive path and predicts its throughput
#[derive(Parser)]
#[command(name = "rxsim", bin_name = "rxsim", version, arg_required_else_help = true, after_help = EXAMPLES)]
struct Program {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  rxsim run talk/devmem-2cpu-hwgro
  rxsim sweep capacity
  rxsim reproduce hw-gro-dragon
  sudo rxsim measure --out measured.toml

Exit codes: 0 done; 1 a check, target or baseline was missed; 2 bad input or a file
that cannot be read or written; 130 interrupted.";

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Sweep(sweep::Args),
    Merge(merge::Args),
    Compare(compare::Args),
    Plan(plan::Args),
    Explain(explain::Args),
    Reproduce(reproduce::Args),
    Measure(measure::Args),
    Import(import::Args),
    Diagnose(diagnose::Args),
    Calibrate(calibrate::Args),
    List(list::Args),
    Show(show::Args),
    Keys(keys::Args),
    Schema(schema::Args),
    Completions(completions::Args),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    ExitCode::from(exit_code(std::env::args_os().collect()))
}

/// The same for a script that stands for the program, and is the first of `arguments`.
#[cfg(feature = "python")]
pub(crate) fn main_as(arguments: Vec<OsString>) -> u8 {
    if let Some(script) = arguments.first().and_then(|path| std::path::absolute(path).ok()) {
        PROGRAM.get_or_init(|| script);
    }
    exit_code(arguments)
}

fn exit_code(arguments: Vec<OsString>) -> u8 {
    asked::remember(&arguments);
    let result = match Program::parse_from(arguments).command {
        Command::Run(args) => run::main(args),
        Command::Sweep(args) => sweep::main(args),
        Command::Merge(args) => merge::main(args),
        Command::Compare(args) => compare::main(args),
        Command::Plan(args) => plan::main(args),
        Command::Explain(args) => explain::main(args),
        Command::Reproduce(args) => reproduce::main(args),
        Command::Measure(args) => measure::main(args),
        Command::Import(args) => import::main(args),
        Command::Diagnose(args) => diagnose::main(args),
        Command::Calibrate(args) => calibrate::main(args),
        Command::List(args) => list::main(args),
        Command::Show(args) => show::main(args),
        Command::Keys(args) => keys::main(args),
        Command::Schema(args) => schema::main(args),
        Command::Completions(args) => completions::main(args),
    };
    match result {
        Ok(Status::Done) => 0,
        Ok(Status::Missed) => 1,
        Ok(Status::Interrupted) => 130,
        Err(error) => {
            common::note(format_args!("error: {error}"));
            2
        }
    }
}
