use super::*;
use crate::warning::WarningCode;

fn talk() -> Scenario {
    Scenario::load("talk/devmem-2cpu-swgro").unwrap()
}

#[test]
fn the_udmabuf_limit_is_lifted_and_a_drivers_is_not() {
    let (base, large) = (talk(), talk().with("memory.size", "65MiB").unwrap());
    assert_eq!(large.warnings().codes(), [WarningCode::UdmabufLimit]);
    assert!(host::accepts(&base, &large));
    assert!(!host::accepts(&base, &base.with("nic.rx_ring", "16384").unwrap()));
    let limit = "echo 65 > /sys/module/udmabuf/parameters/size_limit_mb".to_owned();
    assert!(setup(&large, &[]).contains(&limit));
    assert!(!setup(&large.with("app.api", "zcrx").unwrap(), &[]).contains(&limit));
    assert!(!setup(&large.with("kernel.version", "7.3").unwrap(), &[]).contains(&limit));
    assert!(!host::accepts(&base, &base.with("nic.rx_ring", "1000").unwrap()));
}

/// The commands for these settings, a line each.
fn lines(words: &str) -> String {
    setup(&Scenario::from_toml("").unwrap().with_words(words).unwrap(), &[]).join("\n")
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let places: Vec<_> = parts.iter().map(|part| text.find(part)).collect();
    assert!(places.iter().all(Option::is_some) && places.is_sorted(), "{parts:?} in\n{text}");
}

#[test]
fn each_driver_gets_the_words_that_it_takes_in_its_order() {
    let devmem = "app.api=devmem kernel.version=7.3 nic.header_split=on";
    let mlx5 = lines(&format!("{devmem} nic.driver=mlx5 nic.gro=sw"));
    let order = [
        "mtu",
        "combined 2",
        "rx-gro-hw on",
        "tcp-data-split on",
        "ntuple on",
        "equal 1",
        "action 1",
    ];
    assert_in_order(&mlx5, &order);
    assert!(!mlx5.contains("rx-buf-len") && !mlx5.contains("tcp_rmem"), "{mlx5}");
    let plain = lines("nic.driver=mlx5 kernel.version=7.3 nic.header_split=off");
    assert_in_order(&plain, &["tcp-data-split off", "rx-gro-hw off"]);

    let gve = lines(&format!("{devmem} nic.driver=gve nic.rx_buf_len=4KiB nic.rx_usecs=30us"));
    assert_in_order(&gve, &["-L $DEV rx 2", "rx-buf-len 4096", "-C $DEV rx-usecs 30"]);
    assert_in_order(&lines("nic.driver=gve kernel.version=6.12 nic.gro=hw"), &["lro on"]);

    assert_in_order(
        &lines(&format!("{devmem} nic.driver=bnxt")),
        &["data-split on", "hds-thresh 0"],
    );
    assert_in_order(
        &lines("nic.driver=bnxt kernel.version=7.3 nic.header_split=off"),
        &["split auto"],
    );
    for driver in ["mlx5", "bnxt"] {
        let old = lines(&format!("nic.driver={driver} kernel.version=6.12 nic.rx_buf_len=2KiB"));
        assert!(!old.contains("tcp-data-split") && !old.contains("rx-buf-len"), "{old}");
    }
    assert_in_order(&lines("kernel.netdev_budget_usecs=500us kernel.hz=250"), &["usecs=8000"]);
}

#[test]
fn moderation_has_its_limit_of_frames_and_large_buffers_are_asked_for_by_name() {
    let mlx5 = lines("nic.driver=mlx5 nic.rx_usecs=50us");
    assert_in_order(&mlx5, &["-C $DEV adaptive-rx off rx-usecs 50 rx-frames 32"]);
    assert_in_order(&lines("nic.driver=bnxt nic.rx_frames=off"), &["rx-usecs 10 rx-frames 64"]);
    assert!(!lines("nic.driver=ice nic.rx_usecs=50us").contains("rx-frames"));
    let large = "nic.driver=bnxt kernel.version=7.3 nic.rx_buf_len=32KiB";
    assert_in_order(&lines(&format!("{large} app.api=devmem")), &["HUGETLB", "rx-page-size 32768"]);
    assert_in_order(&lines(&format!("{large} app.api=zcrx")), &["HUGETLB", "rx_buf_len 32768"]);
}

#[test]
fn pasting_the_commands_runs_none_of_the_senders() {
    let text = lines("link.mtu=9000 sender.send_buffer=8MiB nic.gro_max_size=128KiB");
    let (own, senders) = text.split_once("# Run these on the sender:\n").unwrap();
    assert_in_order(senders, &["$SENDER_DEV mtu 9000", "gso_ipv4_max_size 131072", "tcp_wmem"]);
    assert!(senders.lines().all(|line| line.starts_with('#')), "{senders}");
    assert!(!own.contains("tcp_wmem") && !own.contains("gso_"), "{own}");
}

#[test]
fn flows_are_steered_as_the_scenario_has_them() {
    let listed = lines("app.api=zcrx link.ip=ipv6 traffic.flows=3 nic.queues=4 nic.steering=3,0");
    let rules = ["combined 5", "tcp6 dst-port 5201 action 4", "5202 action 1", "5203 action 4"];
    assert_in_order(&listed, &rules);
    let many = lines("nic.driver=mlx5 traffic.flows=40 nic.queues=4 nic.steering=round-robin");
    assert_in_order(&many, &["combined 4", "seq 0 39", "action $((0 + i % 4))"]);
    assert!(!lines("traffic.flows=40 nic.queues=4 nic.steering=rss").contains("ntuple"));
}

#[test]
fn what_a_driver_cannot_do_is_said() {
    let gaps = |words| {
        commands::gaps(&Scenario::from_toml("").unwrap().with_words(words).unwrap()).join("\n")
    };
    assert_in_order(&gaps("nic.driver=ena nic.queues=2 nic.steering=1"), &["cannot steer"]);
    assert_in_order(&gaps("nic.driver=mlx5 nic.rx_buf_len=2KiB"), &["takes no rx-buf-len"]);
    assert_in_order(&gaps("nic.driver=gve link.pause_frames=false"), &["takes no ethtool -A"]);
    assert_in_order(&gaps("nic.driver=mlx5 nic.rx_copybreak=128B"), &["takes no rx-copybreak"]);
    assert_eq!(
        gaps("nic.driver=mlx5 app.api=devmem kernel.version=7.3 nic.header_split=on nic.gro=hw"),
        ""
    );
}

#[test]
fn the_commands_cover_the_whole_answer() {
    let devmem = lines("app.api=devmem memory.size=96MiB nic.queues=2");
    let steps = [
        "modprobe udmabuf",
        "echo 96",
        "ftruncate to 100663296",
        "size = 100663296",
        "queues 1 to 2",
    ];
    assert_in_order(&devmem, &steps);
    let zcrx = lines("app.api=zcrx memory.size=96MiB nic.queues=2");
    assert_in_order(&zcrx, &["ulimit -l", "mmap 50331648", "IORING_REGISTER_ZCRX_IFQ"]);
    assert!(!zcrx.contains("udmabuf") && !lines("app.api=copy").contains("buffer"));

    let host = Scenario::from_toml("app.release_batch = 64").unwrap();
    let rest = setup(&host, &[keys::app::release_batch, keys::nic::rx_ring]).join("\n");
    assert!(rest.contains("# Set app.release_batch=64 in the application"), "{rest}");
    assert!(!rest.contains("# Set nic.rx_ring"), "{rest}");
}

#[test]
fn far_cores_are_offered_the_dragons_cures_and_no_function_of_an_idle_core() {
    let words = "nic.gro=hw run.duration=20ms run.replications=2";
    let base = Scenario::load("bench/dragon").unwrap().with_words(words).unwrap();
    let base = crate::study::prediction::predict(&base);
    let names = |all| Vec::from_iter(catalog::plausible(&base, all).iter().map(Change::name));
    let has = |all, name: &str| names(all).iter().any(|one| one == name);
    for cure in
        ["kernel.prefetch_refs=true", "kernel.skb_defer_max=0", "host.core_round_trip=105ns"]
    {
        assert!(has(false, cure), "{cure} in {:?}", names(false));
    }
    assert!(has(false, "halve tcp_recvmsg_dmabuf"));
    assert!(!has(false, "halve rxbench_poll") && has(true, "halve rxbench_poll"));
}
