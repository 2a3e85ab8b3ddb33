//! `rxsim completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::Program;
use super::common::{self, Status};
use crate::error::Result;

/// Print a script that makes a shell complete rxsim's commands and options
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell that will read the script
    #[arg(ignore_case = true)]
    shell: Shell,
}

const EXAMPLES: &str = "\
Examples:
  rxsim completions bash > ~/.local/share/bash-completion/completions/rxsim
  rxsim completions zsh > ~/.zfunc/_rxsim
  rxsim completions fish > ~/.config/fish/completions/rxsim.fish";

pub fn main(args: Args) -> Result<Status> {
    // Into memory first, because `generate` panics when its output is a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Program::command(), "rxsim", &mut script);
    common::print(String::from_utf8_lossy(&script))?;
    Ok(Status::Done)
}
