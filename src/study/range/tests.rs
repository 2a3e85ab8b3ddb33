use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::scenario::{KEYS, find_key};

fn values(key: &str, text: &str) -> String {
    let values = parse(find_key(key).unwrap(), text).unwrap();
    values.iter().map(Value::to_string).collect::<Vec<_>>().join(" ")
}

fn refusal(key: &str, text: &str) -> String {
    parse(find_key(key).unwrap(), text).unwrap_err()
}

#[test]
fn lists_keep_their_order() {
    assert_eq!(values("app.release_batch", "128, 1 ,16"), "128 1 16");
    assert_eq!(values("nic.gro", "SW,hw"), "sw hw");
    assert_eq!(values("app.placement", "same,[0,1],[2]"), "same 0,1 2");
    assert_eq!(values("nic.driver", "../mine.toml,idpf"), "../mine.toml idpf");
}

#[test]
fn linear_ranges_include_an_end_that_they_reach() {
    assert_eq!(values("kernel.skb_defer_max", "0..256:128"), "0 128 256");
    assert_eq!(values("kernel.skb_defer_max", "0..255:128"), "0 128");
    assert_eq!(values("nic.queues", "1..4"), "1 2 3 4");
    assert_eq!(values("app.hold", "0..1ms:500us"), "0us 500us 1ms");
    assert_eq!(values("app.work_per_byte", "0..0.3:0.1"), "0 0.1 0.2 0.3");
    assert_eq!(values("link.rate", "100G .. 200G : 50G"), "100Gbps 150Gbps 200Gbps");
}

#[test]
fn large_seeds_step_exactly() {
    let seeds = values("run.seed", "9007199254740993..9007199254740994");
    assert_eq!(seeds, "9007199254740993 9007199254740994");
}

#[test]
fn geometric_ranges_multiply_and_skip_repeats() {
    assert_eq!(values("memory.size", "16MiB..64MiB:x2"), "16MiB 32MiB 64MiB");
    assert_eq!(values("nic.queues", "1..3:x1.2"), "1 2 3");
    assert_eq!(values("pool.size", "auto,512..1024:x2"), "auto 512 1024");
}

#[test]
fn a_sampled_range_needs_no_step() {
    let key = find_key("memory.size").unwrap();
    let values = parse_sampled(key, "16MiB..256MiB").unwrap();
    assert_eq!(values[1].to_string(), "17MiB");
    assert_eq!(values.last(), Some(&Value::Size(Bytes::mib(256))));
}

#[test]
fn refusals_name_their_cause() {
    for (key, text, cause) in [
        ("nic.rx_ring", "512..4096:0", "more than zero"),
        ("app.work_per_byte", "0..1:-1", "more than zero"),
        ("nic.rx_ring", "4096..512:x2", "write 512..4096"),
        ("nic.rx_ring", "512..4096:x1", "above 1"),
        ("nic.rx_ring", "512..4096:xNaN", "above 1"),
        ("app.hold", "0..1ms:x2", "cannot start at zero"),
        ("memory.size", "16MiB..64MiB", "needs a step"),
        ("pool.size", "auto..512:1", "not a number"),
        ("nic.rx_ring", "512,,1024", "missing"),
        ("app.placement", "[0,1", "not closed"),
        ("memory.size", "4KiB..256GiB:1", "limit of 1000000"),
        ("app.work_per_byte", "0..1:1e-300", "limit of 1000000"),
        ("memory.size", "4KiB..256GiB:x1.0000001", "limit of 1000000"),
    ] {
        let message = refusal(key, text);
        assert!(message.contains(cause), "{key}={text}: {message}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn every_value_is_one_that_the_key_accepts(
        key in 0..KEYS.len(),
        ends in (0..300u32, 0..3000u32),
        unit in "|us|KiB|MiB|Gbps",
        step in "(x)?[0-9](\\.[1-9])?",
        sampled: bool,
    ) {
        let key = &KEYS[key];
        let unit_of_step = if step.starts_with('x') { "" } else { &unit };
        let step = if sampled { String::new() } else { format!(":{step}{unit_of_step}") };
        let text = format!("{}{unit}..{}{unit}{step}", ends.0, ends.1);
        for value in read(key, &text, sampled).unwrap_or_default() {
            prop_assert_eq!(key.parse(&value.to_string()), Ok(value));
        }
    }
}
