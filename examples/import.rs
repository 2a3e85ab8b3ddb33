//! Predicts a host from the output of its tools: `cargo run --release --example import FILE...`.

use rxsim::{Error, ImportOptions, import, predict};

fn main() -> Result<(), Error> {
    let files: Vec<_> = std::env::args_os().skip(1).collect();
    let host = import(&files, &ImportOptions::default())?;
    for (code, text) in host.warning_codes().iter().zip(host.warnings()) {
        eprintln!("{}: {text}", code.name());
    }
    println!("predicted: {:.1} Gbit/s", predict(&host.scenario()?).throughput_gbps());
    if let Some(gbps) = host.measured("throughput_gbps") {
        println!("measured:  {gbps:.1} Gbit/s");
    }
    Ok(())
}
