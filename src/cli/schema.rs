//! `rxsim schema`.

use super::common::{self, Status};
use crate::error::Result;
use crate::report::reference::schema::schema;

/// Print a JSON Schema for scenario files, for an editor to complete and check them with
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

const EXAMPLES: &str = "\
Examples:
  rxsim schema > rxsim.schema.json

Editors that use Taplo find it through this first line in a scenario file:
  #:schema ./rxsim.schema.json";

pub fn main(_args: Args) -> Result<Status> {
    common::print_json(&schema())?;
    Ok(Status::Done)
}
