//! `rxsim show`.

use super::common::{self, Overrides, Status};
use crate::error::Result;

#[derive(clap::Args)]
pub struct Args {
    /// A scenario file, or the name of a built-in scenario
    scenario: String,
    #[command(flatten)]
    overrides: Overrides,
}

pub fn main(args: Args) -> Result<Status> {
    let scenario = args.overrides.load(&args.scenario)?;
    common::warn(&scenario.warnings());
    common::print(scenario.to_toml())?;
    Ok(Status::Done)
}
