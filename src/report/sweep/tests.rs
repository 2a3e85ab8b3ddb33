use super::placement::Placement;
use super::slurm::Jobs;
use super::*;
use crate::scenario::{AxisSpec, Scenario};

#[test]
fn markdown_shows_a_users_text_as_it_stands() {
    assert_eq!(
        markdown::escape("<b>[a](https://x) | `c` *d* _e_ f_g @h &amp;\n# i"),
        r"&lt;b&gt;\[a\](https\://x) \| \`c\` \*d\* \_e\_ f_g @&#8203;h &amp;amp; \# i"
    );
}

#[test]
fn only_a_sweeps_own_plots_are_cleared_away() {
    let own = ["throughput_gbps-by-nic-rx_ring.svg", "cpu-app_pct-map.png", "bottleneck-map.svg"];
    assert_eq!(own.map(plots::is_plot), [true; 3]);
    let others = ["world-map.png", "sales-by-year.svg", "bottleneck-map.txt"];
    assert_eq!(others.map(plots::is_plot), [false; 3]);
}

fn sweep_over(key: &str, values: &str) -> Sweep {
    let axis =
        AxisSpec { keys: key.to_owned(), values: vec![values.to_owned()], place: String::new() };
    Sweep::new(Scenario::from_toml("").unwrap(), &[axis], None, &[]).unwrap()
}

#[test]
fn an_axis_is_scaled_as_its_values_are_spaced() {
    for (values, log, last) in [
        ("512..4096:x2", true, 4096.0),
        ("512..4096:512", false, 4096.0),
        ("0,1,16,128", false, 3.0),
    ] {
        let placement = Placement::new(&sweep_over("kernel.skb_defer_max", values).design.axes[0]);
        assert_eq!((placement.log, placement.positions.last()), (log, Some(&last)), "{values}");
    }
}

#[test]
fn a_long_axis_gets_ticks_at_round_values() {
    let axis = &sweep_over("app.hold", "0..4ms:10us").design.axes[0];
    let ticks = Placement::new(axis).ticks(axis).into_iter().map(|step| axis.label(step));
    assert_eq!(ticks.collect::<Vec<_>>(), ["0us", "1ms", "2ms", "3ms", "4ms"]);
}

#[test]
fn a_line_break_cannot_enter_a_slurm_script() {
    let jobs = Jobs {
        program: "rxsim".to_owned(),
        working_folder: "/".to_owned(),
        out: "/out".to_owned(),
        shards: 2,
        threads: None,
        sweep: vec!["a\nJOB\ntouch planted".to_owned()],
        merge: Vec::new(),
    };
    assert!(jobs.script().unwrap_err().to_string().contains("control character"));
}
