//! `rxsim show`.

use super::common::{self, Overrides, Status};
use crate::error::Result;
use crate::report::reference::show;

/// Show every value of a scenario, and where it comes from
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A scenario file, or the name of a built-in scenario
    scenario: String,
    #[command(flatten)]
    overrides: Overrides,
    /// Print one JSON object in place of the tables
    #[arg(long)]
    json: bool,
    /// Print a scenario file that sets every key and needs no other file
    #[arg(long, conflicts_with = "json")]
    toml: bool,
}

const EXAMPLES: &str = "\
Examples:
  rxsim show talk/devmem-2cpu-hwgro
  rxsim show hosts/spr-idpf --set nic.driver=mlx5 --json
  rxsim show talk/base --set memory.size=32MiB --toml > frozen.toml";

pub fn main(args: Args) -> Result<Status> {
    let scenario = args.overrides.load(&args.scenario)?;
    common::warn(&scenario.warnings());
    if args.json {
        common::print_json(&show::json(&scenario))?;
    } else if args.toml {
        common::print(scenario.to_toml())?;
    } else {
        common::print(show::text(&scenario))?;
    }
    Ok(Status::Done)
}
