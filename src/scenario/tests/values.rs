//! Values as people type them.

use super::*;
use crate::scenario::{Value, all_keys};

fn parse(key: &str, text: &str) -> std::result::Result<Value, String> {
    find_key(key).unwrap().parse(text)
}

#[test]
fn spellings_of_one_value_agree() {
    let cases: &[(&str, &str, &[&str])] = &[
        (
            "nic.rx_ring",
            "4096",
            &[" 4096 ", "4k", "4 K", "4Ki", "4_096", "4.096e3", "+4096", "4096.0"],
        ),
        ("run.seed", "9223372036854775807", &[]),
        ("app.rearm", "true", &["TRUE", "on", "Yes", "1"]),
        ("app.rearm", "false", &["Off", "no", "0"]),
        ("pool.recycle", "per-page", &["per_page", "Per Page", "PERPAGE"]),
        ("sender.api", "io_uring", &["io-uring"]),
        ("nic.irq_cores", "0,1,2,3,8", &["0-3,8", "[0, 1, 2 - 3, 8]", "0-3,8,"]),
        ("host.other_work_pct", "0", &["-0.0", "0 %"]),
        (
            "memory.size",
            "64MiB",
            &["64M", "64 mb", "64MB", "64Mi", "67108864", "0.0625GiB", "65536 kbytes"],
        ),
        ("app.control_size", "400B", &["400", "400 bytes", "4e2"]),
        (
            "app.hold",
            "1500us",
            &["1.5ms", "1.5 msec", "1500 µs", "1500μs", "1500 USECS", "1.5e-3s", ".0015 sec"],
        ),
        ("app.hold", "163840ps", &["163.84ns"]),
        ("app.hold", "0us", &["0", "0s"]),
        ("run.duration", "120s", &["2min", "120 seconds"]),
        ("nic.rx_usecs", "50us", &["50"]),
        (
            "link.rate",
            "200Gbps",
            &[
                "200G",
                "200 Gbit/s",
                "200gbps",
                "200GBPS",
                "200000Mb/s",
                "200 Gbits/sec",
                "200GbE",
                "0.2T",
                "2e11bps",
            ],
        ),
        ("host.clock", "3.73GHz", &["3730 mhz", "3.73G"]),
    ];
    for (key, plain, others) in cases {
        for text in others.iter().chain([plain]) {
            assert_eq!(
                parse(key, text).map(|value| value.to_string()).as_deref(),
                Ok(*plain),
                "{text}"
            );
        }
    }
}

#[test]
fn what_is_ambiguous_or_absurd_is_refused_with_the_reason() {
    let cases: &[(&str, &str, &[&str])] = &[
        (
            "link.rate",
            "bytes or bits",
            &["25GB/s", "25GBps", "25GB", "25 GB/S", "25GiB/s", "25 gbytes/sec"],
        ),
        ("link.rate", "needs a unit", &["200", "200000000000"]),
        ("link.rate", "not a unit of rate", &["200GHz", "200 x"]),
        ("host.clock", "needs a unit", &["3.7"]),
        ("link.rtt", "needs a unit", &["100"]),
        ("link.rtt", "not a unit of time", &["100m", "1ss"]),
        ("link.rtt", "negative", &["-1us"]),
        ("link.rtt", "comma", &["1,5ms"]),
        ("link.rtt", "too large", &["1e400s", "18446744073709551615s"]),
        ("link.rtt", "not a number", &["nan", "inf", "1.2.3s"]),
        ("memory.size", "needs a unit", &["64", "2048", "1.5"]),
        ("app.read_size", "needs a unit", &["64"]),
        ("memory.size", "not a unit of size", &["64Mbit", "64i"]),
        ("memory.size", "out of range", &["0", "1TiB"]),
        ("nic.rx_ring", "whole number", &["1.5"]),
        ("nic.rx_ring", "negative", &["-1"]),
        ("nic.rx_ring", "too large", &["1e30"]),
        ("nic.rx_ring", "comma", &["1,024"]),
        ("nic.irq_cores", "backward", &["3-1"]),
        ("nic.irq_cores", "out of range", &["1024", "0-18446744073709551615"]),
        ("nic.irq_cores", "empty", &["", "[]", ","]),
    ];
    for (key, reason, texts) in cases {
        for text in *texts {
            assert_mentions(parse(key, text).expect_err(text), &[reason, key, "takes"]);
        }
    }
}

#[test]
fn every_key_takes_its_default_its_words_and_its_bounds() {
    for key in all_keys() {
        let bounds = key.kind.bounds().into_iter().flat_map(<[Value; 2]>::from);
        let words = key.words.iter().map(|word| Value::Word(word));
        for value in bounds.chain(words).chain([key.parse(key.default).unwrap()]) {
            assert_eq!(key.parse(&value.to_string()), Ok(value), "{}", key.name);
        }
    }
}

#[test]
fn no_quantity_takes_a_negative_an_infinite_or_a_huge_number() {
    for key in all_keys().filter(|key| key.kind.bounds().is_some()) {
        for number in ["-1", "nan", "inf", "-inf", "1e300", "99999999999999999999999"] {
            for unit in ["", "k", "s", "GiB", "Gbps", "GHz"] {
                assert!(
                    key.parse(&format!("{number}{unit}")).is_err(),
                    "{} {number}{unit}",
                    key.name
                );
            }
        }
    }
}

#[test]
fn keys_are_found_in_any_case_and_costs_by_their_short_name() {
    assert_eq!(find_key(" NIC.RX-Ring ").unwrap().name, "nic.rx_ring");
    assert_eq!(find_key("costs.put_cmsg").unwrap().name, "costs.put_cmsg.cycles");
    assert_mentions(find_key("costs.put_cmsg.remot").unwrap_err(), &["`costs.put_cmsg.remote`"]);
    assert_mentions(find_key("put_cmsg").unwrap_err(), &["`costs.put_cmsg`"]);
}
