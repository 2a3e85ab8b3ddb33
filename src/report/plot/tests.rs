use super::canvas::Shape;
use super::*;
use crate::model::{Bottleneck, Context, LockSpan, PoolKind, StepSpan, Trace};
use crate::units::Time;

/// One plot of each kind from the same values, with `text` wherever text goes.
fn every_kind(values: &[f64], text: &str) -> Vec<Plot> {
    [Plot::WIDE, Plot::NARROW].into_iter().flat_map(|width| at_width(values, text, width)).collect()
}

fn at_width(values: &[f64], text: &str, width: f64) -> Vec<Plot> {
    let name = || text.to_owned();
    let guide = || Guide { value: values.first().copied().unwrap_or(1.0), label: name() };
    let labels = || Labels { title: name(), labels: vec![name(); values.len().min(300)] };
    let mut plots = Vec::new();
    for axis in [Axis::linear(text), Axis::from_zero(text), Axis::log(text)] {
        let points = values.iter().map(|&x| Point { x, y: x, error: x / 10.0 }).collect();
        let dots =
            values.iter().map(|&x| Dot { x, y: x, error: x / 10.0, label: name() }).collect();
        let (x, y) = (|| axis.clone(), || axis.clone());
        let series = vec![Series { name: name(), points }];
        let (target, marks) = (Some(guide()), vec![guide()]);
        plots.push(
            Lines { title: name(), x: x(), y: y(), series, target, marks, ..Lines::default() }
                .plot(width),
        );
        let series = vec![DotSeries { name: name(), dots }];
        plots.push(
            Scatter { title: name(), x: x(), y: y(), series, diagonal: Some(name()) }.plot(width),
        );
    }
    for (horizontal, stacked) in [(false, false), (false, true), (true, false), (true, true)] {
        let one = BarSeries { name: name(), values: values.to_vec(), errors: values.to_vec() };
        let (categories, series, target) = (labels().labels, vec![one; 2], Some(guide()));
        let bars =
            Bars { title: name(), axis: name(), categories, series, horizontal, stacked, target };
        plots.push(bars.plot(width));
    }
    let layers = vec![Layer { name: name(), values: values.to_vec(), spare: false }; 2];
    plots
        .push(Areas { title: name(), xs: values.to_vec(), layers, ..Areas::default() }.plot(width));
    let cells = vec![values.iter().copied().map(Ok).chain([Err("stall")]).collect(); 2];
    plots.push(
        HeatMap { title: name(), x: labels(), y: labels(), value: name(), cells }.plot(width),
    );
    let cells = vec![Bottleneck::ALL.map(Some).to_vec()];
    plots.push(BottleneckMap { title: name(), x: labels(), y: labels(), cells }.plot(width));
    plots
}

fn texts(plot: &Plot) -> Vec<&str> {
    (plot.shapes.iter())
        .filter_map(|shape| match shape {
            Shape::Text { text, .. } => Some(text.as_str()),
            _ => None,
        })
        .collect()
}

fn assert_on_the_canvas(plot: &Plot) {
    for shape in &plot.shapes {
        let points = match shape {
            Shape::Rect(area, _) => vec![(area.left, area.top), (area.right, area.bottom)],
            Shape::Line { points, .. } | Shape::Polygon { points, .. } => points.clone(),
            Shape::Disc { center: at, .. } | Shape::Text { at, .. } => vec![*at],
        };
        for (x, y) in points {
            assert!(
                (0.0..=plot.width).contains(&x) && (0.0..=plot.height).contains(&y),
                "{shape:?}"
            );
        }
    }
}

#[test]
fn awkward_data_stays_on_the_canvas() {
    let many: Vec<f64> = (0..100_000).map(f64::from).collect();
    let cases: [&[f64]; 10] = [
        &[],
        &[5.0],
        &[7.0, 7.0, 7.0],
        &[0.0, 0.0],
        &[-3.0, 4.0],
        &[f64::MIN, f64::MAX],
        &[5e-324, 1e-310],
        &[1e15, 1e15 + 0.125],
        &[f64::NAN, 1.0, f64::INFINITY, 2.0, f64::NEG_INFINITY],
        &many,
    ];
    for values in cases {
        for plot in every_kind(values, "name") {
            assert_on_the_canvas(&plot);
            let svg = plot.svg().unwrap();
            assert!(!svg.contains("NaN") && !svg.contains("inf"), "{:?}", texts(&plot));
            assert!(svg.len() < 3 << 20, "{} bytes", svg.len());
        }
    }
}

#[test]
fn text_stays_text() {
    let text = format!("</text><script a=\"'&\x1b\0\u{ffff}{}", "long ".repeat(2000));
    for plot in every_kind(&[1.0, 2.0], &text) {
        assert_on_the_canvas(&plot);
        let svg = plot.svg().unwrap();
        assert!(svg.contains("&lt;/text&gt;") && !svg.contains("<script"));
        assert!(!svg.contains(['\x1b', '\0', '\u{ffff}']));
        let mut reader = quick_xml::Reader::from_str(&svg);
        while reader.read_event().unwrap() != quick_xml::events::Event::Eof {}
    }
}

#[test]
fn every_kind_makes_an_svg_and_a_png() {
    for values in [&[][..], &[0.0], &[1.0, 1.0, f64::MAX]] {
        for plot in every_kind(values, "name").iter().step_by(3) {
            assert!(plot.png().unwrap().starts_with(b"\x89PNG"));
            assert!(plot.svg().unwrap().starts_with("<svg"));
        }
    }
}

#[test]
fn ticks_are_round_or_the_callers_own() {
    let labels = |axis: Axis, values: [f64; 2]| {
        axis.scale(values, 0.0)
            .ticks
            .into_iter()
            .map(|(_, label)| label)
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(labels(Axis::from_zero(""), [90.0, 112.0]), "0 20 40 60 80 100");
    assert_eq!(labels(Axis::linear(""), [-0.1, 0.1]), "-0.10 -0.05 0 0.05 0.10");
    assert_eq!(labels(Axis::linear(""), [1e6, 3e6]), "1.0M 1.5M 2.0M 2.5M 3.0M");
    assert_eq!(labels(Axis::log(""), [0.4, 30.0]), "0.5 1 2 5 10 20");
    assert_eq!(
        labels(Axis::log("").with_ticks([(64.0, "64MiB".to_owned())]), [1.0, 99.0]),
        "64MiB"
    );
}

#[test]
fn an_error_band_does_not_pull_an_axis_below_zero() {
    let (y, error) = (10.0, 90.0);
    let lines = |y_axis: Axis| {
        let points = vec![Point { x: 1.0, y, error }, Point::new(2.0, y)];
        let series = vec![Series { points, ..Series::default() }];
        Lines { y: y_axis, series, ..Lines::default() }.plot(Plot::WIDE)
    };
    let dots = vec![Dot { x: 1.0, y, error, label: String::new() }];
    let series = vec![DotSeries { dots, ..DotSeries::default() }];
    let scatter = Scatter { y: Axis::from_zero(""), series, ..Scatter::default() };
    let series = vec![BarSeries { errors: vec![error], ..BarSeries::new("", [y]) }];
    let bars = Bars { categories: vec!["one".to_owned()], series, ..Bars::default() };
    let goes_below = |plot: &Plot| texts(plot).iter().any(|text| text.starts_with('-'));
    let plots = [
        lines(Axis::from_zero("")),
        scatter.plot(Plot::WIDE),
        bars.plot(Plot::WIDE),
        lines(Axis::linear("")),
    ];
    assert_eq!(plots.each_ref().map(goes_below), [false, false, false, true]);
}

#[test]
fn the_timeline_finds_and_marks_contention() {
    let nanos = Time::from_nanos;
    let hold = |core, requested, granted| LockSpan {
        queue: 0,
        pool: PoolKind::Header,
        core,
        requested: nanos(requested),
        granted: nanos(granted),
        released: nanos(granted + 20),
        handoff: core == 1,
    };
    let step = StepSpan {
        core: 1,
        context: Context::App,
        label: "recvmsg",
        start: nanos(0),
        end: nanos(60_000),
    };
    let locks =
        vec![hold(0, 0, 0), hold(0, 20, 20), hold(0, 50_000, 50_000), hold(1, 50_005, 50_020)];
    let trace = Trace { steps: vec![step], locks, ..Trace::default() };
    let window = Timeline::busiest_window(&trace, nanos(1000));
    assert!(window.0 < nanos(50_000) && nanos(50_040) < window.1);

    let plot = Timeline { title: String::new(), trace: &trace, window }.plot(Plot::WIDE);
    assert_on_the_canvas(&plot);
    for text in ["CPU 0", "CPU 1", "header lock", "recvmsg"] {
        assert!(texts(&plot).contains(&text), "{text}");
    }
    let spinning =
        |shape: &&Shape| matches!(shape, Shape::Rect(_, fill) if *fill == color::VERMILION);
    assert_eq!(plot.shapes.iter().filter(spinning).count(), 2, "the wait and its legend");

    let trace = Trace::default();
    let window = Timeline::busiest_window(&trace, Time::ZERO);
    assert_on_the_canvas(
        &Timeline { title: String::new(), trace: &trace, window }.plot(Plot::WIDE),
    );
}
