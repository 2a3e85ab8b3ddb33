//! What bad input is told.

use super::*;
use crate::scenario::Value;

#[test]
fn an_error_shows_the_place_the_key_and_what_is_accepted() {
    let error = Scenario::from_text("[nic]\nqueues = 0\n", "lab.toml").unwrap_err();
    let expected = "\
lab.toml:2: `0` is out of range; nic.queues takes a whole number from 1 to 512
  |
2 | queues = 0
  |          ^";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn each_mistake_gets_its_own_advice() {
    let cases: &[(&str, &[&str])] = &[
        ("[nic]\nrx_rnig = 1", &[":2:", "did you mean `nic.rx_ring`"]),
        ("[nic]\nmtu = 1500", &["did you mean `link.mtu`"]),
        ("[nic]\nzzz = 1", &["[nic] has driver, count, numa_node"]),
        ("rx_ring = 1", &["did you mean `nic.rx_ring`"]),
        ("api = 'copy'", &["`sender.api` or `app.api`"]),
        ("\n[kernal]\nhz = 100", &[":2:", "unknown section `kernal`", "did you mean `kernel`"]),
        ("[sysctl]\nnetdev_budget = 1", &["unknown section", "`kernel.netdev_budget`"]),
        ("[zzz]", &["unknown section", "host, link"]),
        ("extend = 'talk/base'", &["did you mean `extends`"]),
        ("[nic]\nextends = 'talk/base'", &["above the first section"]),
        ("nic = 1", &["[nic] has"]),
        ("[[nic]]\nqueues = 1", &["single brackets"]),
        ("[check]\nexpect = 'a > 1'", &["[[check]]"]),
        ("[[checks]]\nexpect = 'a > 1'", &["did you mean `check`"]),
        ("[[check]]\nexpct = 'a > 1'", &[":2:", "did you mean `expect`"]),
        ("\n[[check]]\nwhere = 'a > 1'", &[":2:", "needs `expect`"]),
        ("[sweep]\nrun.seed = []", &["no values"]),
        ("[sweep]\nrun.seed = [1]\n'run.seed' = [2]", &[":3:", "already set at scenario:2"]),
        ("'link.mtu' = 1500\n[link]\nmtu = 1500", &[":3:", "already set at scenario:1"]),
        ("[link]\nmtu = 1500\nmtu = 1500", &[":3:", "duplicate"]),
        ("[link]\nrate = 200Gbps", &[":2:", "needs quotes"]),
        ("[link]\nmtu\u{a0}= 1500", &["no-break space"]),
        ("[link]\nrate = “200G”", &["straight"]),
        ("[link]\rmtu = 1500\r", &["line endings"]),
        ("[link]\nmtu = [1500]", &["link.mtu takes a whole number", "array"]),
        ("[link]\nmtu = { value = 1500 }", &["link.mtu"]),
        ("[link]\nrtt = 00:00:01", &["link.rtt takes a time"]),
        ("pool.recycle = 'bluk'", &["did you mean `bulk`", "`per-page`, `bulk` or `never`"]),
        ("app.placement = 'seperate'", &["did you mean `separate`"]),
        ("nic.numa_node = 1", &["nic.numa_node is 1", "host.numa_nodes is 1"]),
        ("memory.numa_node = 2\nhost.numa_nodes = 2", &["the last node is 1"]),
        ("host.numa_nodes = 4\nhost.cores = 2", &["each node needs a core"]),
        ("pool.recycle = 'never'\napp.api = 'zcrx'", &["pool.recycle never", "app.api copy"]),
        ("app.placement = []", &["empty"]),
        ("app.hold_sigma = nan", &["finite"]),
        ("zzz = 1\nversion = 2", &[":2:", "version 2", "later rxsim"]),
        ("version = 'one'", &["version takes the number 1"]),
        ("name = \"a\\u001b[2J\"", &["control character"]),
        ("description = 1", &["a string"]),
        ("extends = 'talk/bsae'", &[":1:", "did you mean `talk/base`"]),
        ("extends = 'talk/base.toml'", &["did you mean `talk/base`"]),
        ("extends = 'drivers/mlx5'", &["nic.driver=mlx5"]),
        ("nic.driver = 'mlx'", &["nic.driver", "did you mean `mlx5`", "idpf"]),
        ("costs.put_cmgs = 1", &["did you mean `costs.put_cmsg`"]),
        ("costs.put_cmgs = { cycles = 1 }", &["did you mean `costs.put_cmsg`"]),
        ("costs.put_cmsg = { cylces = 1 }", &["did you mean `costs.put_cmsg.cycles`"]),
        ("costs.put_cmsg = { per = 'skb' }", &["per `frag`, not per `skb`"]),
        ("costs.put_cmsg = -1", &["from 0 to 10000000"]),
        ("[nic]\nqueues = 2\nsteering = [0, 2]", &[":3:", "queue 2", "nic.queues is 2"]),
        ("nic.rx_buf_len = '3KiB'", &[":1:", "power of two", "2KiB or 4KiB"]),
        ("driver.header_size = '100B'", &["power of two"]),
        ("[memory]\nsize = '128GiB'\nsegment_size = '4KiB'", &[":3:", "16777216"]),
    ];
    for (text, parts) in cases {
        assert_mentions(Scenario::from_toml(text).expect_err(text), parts);
    }
}

#[test]
fn overrides_are_checked_together_and_against_their_bounds() {
    let key = |name| find_key(name).unwrap();
    let steering = (key("nic.steering"), Value::List(vec![3]));
    let queues = (key("nic.queues"), Value::Count(4));
    assert!(scenario("").with_values(&[steering.clone(), queues]).is_ok());
    let refused = [
        steering,
        (key("nic.steering"), Value::List(Vec::new())),
        (key("nic.queues"), Value::Count(0)),
        (key("nic.queues"), Value::Word("auto")),
        (key("nic.queues"), Value::Number(2.0)),
        (key("costs.put_cmsg"), Value::Number(f64::NAN)),
        (key("driver.poll_symbol"), Value::Text("a\nb".to_owned())),
    ];
    for change in refused {
        let name = change.0.name;
        assert_mentions(scenario("").with_values(&[change]).unwrap_err(), &[name]);
    }
}

#[test]
fn a_driver_file_sets_only_driver_defaults() {
    for text in ["link.mtu = 1500", "nic.driver = 'idpf'", "costs.put_cmsg = 1", "sweep.a = [1]"] {
        let files = folder(&[("nic.toml", text), ("a.toml", "nic.driver = 'nic.toml'")]);
        assert_mentions(load(&files, "a.toml").unwrap_err(), &["nic.toml:1", "cannot set"]);
    }
}

#[test]
fn a_cycle_of_extends_is_named() {
    let files = folder(&[("a.toml", "extends = 'b.toml'"), ("b.toml", "extends = './a'")]);
    assert_mentions(load(&files, "a.toml").unwrap_err(), &["cycle", "a.toml -> ", "b.toml -> "]);
}

#[test]
fn extends_goes_sixteen_deep() {
    let files = folder(&[("0.toml", "run.seed = 77")]);
    for depth in 1..=17 {
        let text = format!("extends = '{}.toml'", depth - 1);
        fs::write(files.path().join(format!("{depth}.toml")), text).unwrap();
    }
    assert_eq!(load(&files, "16.toml").unwrap().settings().run.seed, 77);
    assert_mentions(load(&files, "17.toml").unwrap_err(), &["limit of 16"]);
}

#[test]
fn what_is_no_scenario_file_is_refused() {
    let large = "#".repeat((1 << 20) + 1);
    let files = folder(&[("large.toml", &large), ("binary.toml", "\0\u{1}"), ("inner/a", "")]);
    assert_mentions(load(&files, "large.toml").unwrap_err(), &["1MiB"]);
    assert_mentions(Scenario::from_toml(&large).unwrap_err(), &["1MiB"]);
    assert_mentions(load(&files, "binary.toml").unwrap_err(), &["binary"]);
    assert_mentions(load(&files, "inner").unwrap_err(), &["is a folder"]);
    assert_mentions(load(&files, "absent.toml").unwrap_err(), &["no file", "absent.toml"]);
}

#[test]
fn huge_input_gets_a_short_message() {
    let long = "x".repeat(200_000);
    let texts = [
        format!("{long} = 1"),
        format!("link.mtu = '{long}'"),
        format!("extends = '{long}'"),
        format!("nic.irq_cores = [{}-1]", "0, ".repeat(100_000)),
        format!("nic.irq_cores = '{}'", "0-1000,".repeat(100_000)),
        format!("a = {}", "[".repeat(100_000)),
        format!("{}a = 1", "a.".repeat(100_000)),
    ];
    for text in texts {
        let message = Scenario::from_toml(&text).unwrap_err().to_string();
        assert!(message.len() < 1000, "{}", &message[..1000]);
    }
}
