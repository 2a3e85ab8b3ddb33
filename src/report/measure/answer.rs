//! The answer of `rxsim measure`.

use crate::report::answer::{Answer, Part, Place};
use crate::report::format::{Grid, number, shell};
use crate::report::html::Next;
use crate::report::plot::{Axis, Dot, DotSeries, Scatter};
use crate::scenario::keys;
use crate::study::measure::{
    Basis, Check, Figure, Measurement, errors, typical, typical_round_trip,
};
use crate::units::PAGE_SIZE;

fn percent(error: Option<f64>) -> String {
    error.map_or("-".to_owned(), |error| format!("{error:.1}%"))
}

/// How far it is off, in a sentence.
pub fn certainty(Measurement { checks, noise, .. }: &Measurement) -> String {
    let [streams, requests] = [true, false].map(|which| errors(checks, Figure::Time, which));
    format!(
        "On {} points that were not fitted, the receiver's CPU time is {} off for streams and {} for \
         requests. Two repeats of a run differ by {:.1}%.",
        streams.count + requests.count,
        percent(streams.mean),
        percent(requests.mean),
        100.0 * noise
    )
}

/// `file` is where the scenario is written, if it is.
pub fn answer<'a>(measurement: &'a Measurement, file: Option<&str>) -> Answer<'a> {
    let Measurement { recording, host, checks, groups, .. } = measurement;
    let nanos = |seconds: f64| number(1e9 * seconds);
    let page = |per_byte: f64| nanos(per_byte * PAGE_SIZE.0 as f64);
    let machine = format!(
        "It runs at {}. A cache line's round trip takes {} ns, a system call {} ns and a wake-up {} us. \
         Copying 4 KiB takes {} ns from the cache and {} ns from memory.",
        host.value(keys::host::clock),
        nanos(typical_round_trip(recording)),
        nanos(typical(recording, |one| one.system_call)),
        number(1e6 * typical(recording, |one| one.wakeups[0].delay)),
        page(typical(recording, |one| one.hot_copy)),
        page(typical(recording, |one| one.cold_copy)),
    );
    let mut answer = Answer {
        title: "This machine's CPU costs".to_owned(),
        caption: vec![recording.machine.clone()],
        headline: format!(
            "With these costs, the CPU time of other streams is predicted {} off",
            percent(errors(checks, Figure::Time, true).mean)
        ),
        certainty: certainty(measurement) + " The traffic passed no NIC.",
        warnings: measurement.warnings.to_vec(),
        ..Answer::default()
    };
    answer.say(Place::Top, "Checked", [certainty(measurement)]).say(
        Place::Summary,
        "Machine",
        [machine],
    );
    let meanings = |basis| {
        let own = groups.iter().filter(|group| group.basis == basis);
        Vec::from_iter(own.map(|group| group.meaning))
    };
    answer.say(
        Place::Summary,
        "Measured",
        [format!("The costs of {}.", meanings(Basis::Measured).join(", "))],
    );
    let derived = "GRO, ACKs, page pools, devmem and zcrx, from the speed of this kernel's IP and TCP \
        and of its system calls. What another core's data costs, from the round trip.";
    let left = "The driver's own costs, the IOMMU's, the sender's, and the memory's bandwidth. These keep their built-in values.";
    answer.say(Place::Summary, "Derived", [derived.to_owned()]).say(
        Place::Summary,
        "Unmeasured",
        [left.to_owned()],
    );

    let mut grid = Grid::new([
        "Mean error",
        ">CPU time",
        ">Rate",
        ">p99",
        ">skbs",
        ">Reads",
        ">Wake-ups",
        ">ACKs",
    ]);
    for (name, of_streams) in [("Streams", true), ("Requests", false)] {
        let cells = Figure::ALL.map(|figure| percent(errors(checks, figure, of_streams).mean));
        grid.row([name.to_owned()].into_iter().chain(cells));
    }
    answer.on_page(|page| _ = page.subtitle(&recording.machine).section("The check"));
    answer.parts.push(Part::table("", grid));
    answer.parts.push(Part::plot("check", agreement(checks), "None of these runs was fitted."));
    answer.on_page(|page| {
        let mut grid = Grid::new(["Cost", ">Cycles", "Basis"]);
        for (key, cycles, group) in super::costs(measurement) {
            grid.row([key.name.trim_start_matches("costs."), &number(cycles), group.basis.name()]);
        }
        page.section("Costs").folded("Every cost, in cycles", |page| _ = page.table(&grid));
    });
    answer.next = Next {
        text: "Give it a NIC and traffic, or add a real host's with `rxsim import --extends`."
            .to_owned(),
        commands: Vec::from_iter(file.map(|file| {
            format!(
                "rxsim run {} --set nic.driver=mlx5 --set link.rate=100Gbps",
                shell(&[file.to_owned()])
            )
        })),
    };
    answer
}

fn agreement(checks: &[Check]) -> Scatter {
    let series = [("streams", true), ("requests", false)].map(|(name, of_streams)| {
        let own = checks.iter().filter(|one| one.is_stream() == of_streams);
        let dot =
            |(x, y): (f64, f64)| Dot { x: 1e6 * x, y: 1e6 * y, error: 0.0, label: String::new() };
        let dots = own.map(|one| dot(one.figures[Figure::Time as usize])).collect();
        DotSeries { name: name.to_owned(), dots }
    });
    Scatter {
        title: "The receiver's CPU time for 4 KiB".to_owned(),
        x: Axis::log("Measured (µs)"),
        y: Axis::log("Predicted (µs)"),
        series: series.into(),
        diagonal: Some("no error".to_owned()),
    }
}
