//! Lists the three changes that help most: `cargo run --release --example explain`.

use rxsim::{Error, Scenario, explain};

fn main() -> Result<(), Error> {
    let host = Scenario::load("talk/devmem-2cpu-hwgro")?.with("run.duration", "100ms")?;
    let explanation = explain(&host)?;
    println!("{}", explanation.prediction().reason());
    for suggestion in explanation.suggestions().iter().take(3) {
        let gain = suggestion.gain().mean();
        println!("{gain:+.1} {}: {:?}", explanation.metric(), suggestion.settings());
    }
    Ok(())
}
