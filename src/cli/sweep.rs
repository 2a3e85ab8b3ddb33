//! `rxsim sweep`.

use super::common::Status;
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct Args {}

pub fn main(_args: Args) -> Result<Status> {
    Err(Error::new("`sweep` is not built yet"))
}
