//! Which layer wins, and what is inherited.

use super::*;
use crate::scenario::costs::COSTS;
use crate::scenario::{DriverFile, Value, builtin};

const SLOW_NIC: &str = "extends = 'mlx5'\nnic.rx_ring = 256\ndriver.refill_unit = 7";

fn source_of<'a>(scenario: &'a Scenario, name: &str) -> Option<&'a str> {
    scenario.cost_source(COSTS.iter().find(|cost| cost.name == name).unwrap())
}

#[test]
fn every_built_in_file_loads_and_is_described() {
    assert!(builtin::scenarios().contains(&builtin::ROOT));
    for name in builtin::scenarios() {
        let loaded = Scenario::load(name).unwrap_or_else(|error| panic!("{error}"));
        assert!(!loaded.description().is_empty(), "{name}");
        let again = scenario(&loaded.to_toml());
        assert_eq!((again.settings(), again.to_toml()), (loaded.settings(), loaded.to_toml()));
    }
    for name in builtin::drivers() {
        assert!(!DriverFile::load(name).unwrap().description.is_empty(), "{name}");
        assert_eq!(*scenario("").with("nic.driver", name).unwrap().warnings(), [""; 0], "{name}");
    }
}

#[test]
fn drivers_and_measurements_are_not_scenarios() {
    for path in [builtin::files("drivers"), builtin::files("cases")].concat() {
        assert!(builtin::text(path).is_some(), "{path}");
        assert!(Scenario::load(path.trim_end_matches(".toml")).is_err(), "{path}");
    }
}

#[test]
fn an_empty_file_is_the_root_host() {
    assert_eq!(scenario("").settings(), Scenario::load(builtin::ROOT).unwrap().settings());
}

#[test]
fn a_file_beats_the_one_it_extends_and_an_override_beats_both() {
    let files = folder(&[
        ("lab/base.toml", "description = 'base'\n[link]\nmtu = 1500\nrtt = '1ms'\nrate = '25G'"),
        ("lab/runs/one.toml", "extends = '../base'\n[link]\nmtu = 9000\nrtt = '2ms'"),
    ]);
    let one = load(&files, "lab/runs/one.toml").unwrap().with("link.rtt", "3ms").unwrap();
    let keys = ["link.rate", "link.mtu", "link.rtt"];
    assert_eq!(keys.map(|key| value(&one, key)), ["25Gbps", "9000", "3ms"]);
    assert!(origin(&one, "link.rate").ends_with("base.toml:5"));
    assert!(origin(&one, "link.mtu").ends_with("one.toml:3"));
    assert_eq!([origin(&one, "link.rtt"), origin(&one, "run.seed")], ["--set", "default"]);
    assert_eq!((one.name(), one.description()), ("one", ""));
}

#[test]
fn an_explicit_value_beats_the_driver_in_any_order() {
    let files = folder(&[
        ("slow.toml", SLOW_NIC),
        ("parent.toml", "nic.rx_ring = 2048"),
        ("child.toml", "extends = 'parent.toml'\nnic.driver = 'slow.toml'"),
    ]);
    let child = load(&files, "child.toml").unwrap();
    assert_eq!((child.settings().nic.rx_ring, child.settings().driver.refill_unit), (2048, 7));
    assert_eq!(value(&child, "driver.packing"), "stride");
    assert!(origin(&child, "driver.refill_unit").ends_with("slow.toml:3 (driver)"));

    let set = |pairs: [(&str, &str); 2]| {
        pairs.iter().fold(scenario(""), |so_far, (key, text)| so_far.with(key, text).unwrap())
    };
    let (ring, driver) = (("nic.rx_ring", "128"), ("nic.driver", "MLX5"));
    assert_eq!(set([ring, driver]).settings(), set([driver, ring]).settings());
    assert_eq!(value(&set([ring, driver]), "nic.rx_ring"), "128");
    assert_eq!(value(&set([ring, driver]), "nic.driver"), "mlx5");
    assert_eq!(set([driver, ("nic.driver", "idpf")]).settings(), scenario("").settings());
}

#[test]
fn a_saved_scenario_opens_without_its_files() {
    let files = folder(&[
        ("nics/slow.toml", SLOW_NIC),
        ("a.toml", "name = 'a \"b\" \\'\nnic.driver = 'nics/slow'\nsweep.run.seed = [1, 2]"),
    ]);
    let third = [(find_key("costs.put_cmsg.remote").unwrap(), Value::Number(1e-9 / 3.0))];
    let original = load(&files, "a.toml").unwrap().with_values(&third).unwrap();
    drop(files);
    let saved = scenario(&original.to_toml());
    assert_eq!(saved.settings(), original.settings());
    assert_eq!(saved.name(), "a \"b\" \\");
    assert!(saved.sweep().axes.is_empty());
    assert_mentions(saved.with("nic.driver", "mlx5").unwrap().warnings().concat(), &["no effect"]);
}

#[test]
fn a_built_in_name_wins_over_a_file_and_says_so() {
    let files = folder(&[
        ("talk/base.toml", "link.mtu = 1500"),
        ("builtin.toml", "extends = 'talk/base'"),
        ("file.toml", "extends = './talk/base'"),
    ]);
    let builtin = load(&files, "builtin.toml").unwrap();
    assert_eq!(builtin.settings(), Scenario::load("talk/base").unwrap().settings());
    assert_mentions(builtin.warnings().concat(), &["built-in", "./talk/base"]);
    let file = load(&files, "file.toml").unwrap();
    assert_eq!((file.settings().link.mtu, file.warnings().len()), (1500, 0));
}

#[test]
fn a_cost_can_be_written_four_ways() {
    let forms = [
        "[costs]\nput_cmsg = 12.5",
        "[costs]\nput_cmsg = { per = 'frag', cycles = 12.5 }",
        "[costs.put_cmsg]\ncycles = 12.5",
        "'costs.put_cmsg.cycles' = 12.5",
    ];
    let index = COSTS.iter().position(|cost| cost.name == "put_cmsg").unwrap();
    for form in forms {
        assert_eq!(scenario(form).settings().costs.0[index].cycles.0, 12.5, "{form}");
    }
    let remote = scenario("").with("costs.put_cmsg.remote", "7").unwrap();
    assert_eq!(remote.settings().costs.0[index].remote.0, 7.0);
}

#[test]
fn a_driver_brings_its_own_costs_unless_the_scenario_sets_them() {
    let cost = |text: &str| value(&scenario(text), "costs.driver_segment.cycles");
    assert_eq!(cost("nic.driver = 'idpf'"), "0");
    assert_ne!(cost("nic.driver = 'mlx5'"), "0");
    assert_eq!(cost("nic.driver = 'mlx5'\ncosts.driver_segment = 7"), "7");
}

#[test]
fn what_the_first_release_saved_opens_without_its_drivers_file() {
    let result = include_str!("../../../tests/fixtures/result-v1.json");
    let saved = &serde_json::from_str::<serde_json::Value>(result).unwrap()["scenario"];
    // The first release saved this key too, although that result lacks it.
    let mut text = "nic.driver = 'gone.toml'\ndriver.budget_unit = 'aggregate'\n".to_owned();
    for (key, value) in scenario("").entries() {
        if saved.get(key.name).is_some() && key.name != "nic.driver" {
            text += &format!("{} = {}\n", key.name, value.to_toml());
        }
    }
    assert_eq!(value(&scenario(&text), "nic.driver"), "gone.toml");
    // With any of its driver's keys left out, it is no saved scenario and needs the file.
    for line in
        text.lines().skip(1).filter(|line| line.starts_with("nic.") || line.starts_with("driver."))
    {
        assert!(Scenario::from_toml(&text.replace(line, "")).is_err(), "{line}");
    }
}

#[test]
fn a_changed_cost_loses_its_source() {
    let files = folder(&[
        (
            "host.toml",
            "[costs]\nput_cmsg = { cycles = 1, remote = 2, source = 'perf' }\n\
             xas_load = { source = 'guess', cycles = 3 }",
        ),
        ("child.toml", "extends = 'host'\ncosts.put_cmsg = 5"),
    ]);
    let child = load(&files, "child").unwrap();
    assert_eq!(
        (source_of(&child, "put_cmsg"), source_of(&child, "xas_load")),
        (None, Some("guess"))
    );
    assert_eq!(value(&child, "costs.put_cmsg.remote"), "2");
    assert_eq!(source_of(&child.with("costs.xas_load.remote", "1").unwrap(), "xas_load"), None);
}

#[test]
fn axes_are_replaced_in_place_and_checks_add_up() {
    let files = folder(&[
        (
            "parent.toml",
            "[sweep]\nnic.rx_ring = '512..4096:x2'\n'costs.put_cmsg' = [1, 2]\n\
             app.placement = [[0, 1], 'same']\nnic.gro = 'sw,hw'\n[[check]]\nexpect = 'a > 1'",
        ),
        (
            "child.toml",
            "extends = 'parent'\n[sweep]\n'link.mtu' = 1500\ncosts.put_cmsg.cycles = [0x10]\n\
             [[check]]\nexpect = 'b > 2'\nwhere = 'c < 3'",
        ),
    ]);
    let child = load(&files, "child.toml").unwrap();
    let axes =
        child.sweep().axes.iter().map(|axis| format!("{}={}", axis.keys, axis.values.join("|")));
    assert_eq!(
        axes.collect::<Vec<_>>(),
        [
            "nic.rx_ring=512..4096:x2",
            "costs.put_cmsg.cycles=16",
            "app.placement=0,1|same",
            "nic.gro=sw,hw",
            "link.mtu=1500"
        ]
    );
    let [first, second] = child.sweep().checks.as_slice() else { panic!("not two checks") };
    assert_eq!((first.expect.as_str(), first.filter.as_deref()), ("a > 1", None));
    assert_eq!((second.expect.as_str(), second.filter.as_deref()), ("b > 2", Some("c < 3")));
    assert!(first.place.ends_with("parent.toml:7") && second.place.ends_with("child.toml:6"));
}

#[test]
fn files_are_read_however_they_were_saved() {
    let text = "description = 'µ'\r\n[NIC]\r\nRX-Ring = 1024\r\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files = folder(&[("bom.toml", &format!("\u{feff}{text}"))]);
    fs::write(files.path().join("wide.toml"), utf16).unwrap();
    for name in ["bom.toml", "wide.toml"] {
        let loaded = load(&files, name).unwrap();
        assert_eq!((loaded.settings().nic.rx_ring, loaded.description()), (1024, "µ"));
    }
}
