//! Makes Cargo notice changes to the built-in scenarios, which `include_dir!` cannot tell it of.

fn main() {
    println!("cargo::rerun-if-changed=scenarios");
}
