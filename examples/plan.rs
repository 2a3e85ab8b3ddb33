//! Finds the least memory for 100 Gbit/s: `cargo run --release --example plan`.

use rxsim::{Error, Scenario, plan};

fn main() -> Result<(), Error> {
    let host = Scenario::load("talk/devmem-2cpu-swgro")?.with("app.hold", "2ms")?;
    let answer = plan(&host, &["throughput_gbps>=100"], &["memory.size=16MiB..128MiB:16MiB"])?;
    let verdict = if answer.is_met() { "meets the target" } else { "comes nearest" };
    for (key, value) in answer.settings() {
        println!("{key} = {value} {verdict}");
    }
    println!("{}", answer.prediction().reason());
    Ok(())
}
