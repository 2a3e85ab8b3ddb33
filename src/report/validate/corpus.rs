//! The answer for the corpus.

use super::table::{Line, Table, figure, percent, scoreboard};
use super::{headed, plots};
use crate::model::Metric;
use crate::report::answer::{Answer, Part};
use crate::report::format::{Grid, number};
use crate::report::next;
use crate::study::validate::corpus::{Corpus, Traffic};
use crate::study::validate::{Row, Score};

const METHOD: &str = "Each CPU family and each driver has one set of costs. A point that is left out is \
    predicted with costs that were fitted without its whole study, and so were their ranges. \
    Anchored scales a series so that its first point is right, as for a host that has been measured \
    once. The figures are their authors', and the scenarios that stand for them are model-labelled.";
const CERTAINTY: &str = "These scores flatter the model, since its mechanisms were chosen with the \
    same studies in view.";

/// The scores of some rows, and of those among them that are rates or CPU figures.
pub struct Scores {
    pub all: Score,
    pub rate: Score,
    pub cpu: Score,
}

impl Scores {
    pub fn of(rows: Vec<&Row>) -> Self {
        let of = |[a, b]: [Metric; 2]| {
            Score::of(rows.iter().copied().filter(|row| row.is(a) || row.is(b)))
        };
        let rate = of([Metric::Throughput, Metric::Requests]);
        Self { rate, cpu: of([Metric::CpuTotal, Metric::CpuApp]), all: Score::of(rows) }
    }
}

pub const LINES: [Line<Scores>; 11] = [
    ("As is", "18%", |one| percent(one.all.as_is.mean)),
    ("As is, throughput alone", "", |one| percent(one.rate.as_is.mean)),
    ("Anchored, throughput", "18%", |one| percent(one.rate.anchored)),
    ("Nothing changes, throughput", "", |one| percent(one.rate.nothing_changes)),
    ("Anchored, CPU", "18%", |one| percent(one.cpu.anchored)),
    ("Nothing changes, CPU", "", |one| percent(one.cpu.nothing_changes)),
    ("Right direction", "88%", |one| percent(one.all.direction)),
    ("Throughputs within their range", "80%", |one| percent(one.rate.held)),
    ("Half-width of those ranges", "35%", |one| percent(one.rate.half_width)),
    ("CPU figures within their range", "", |one| percent(one.cpu.held)),
    ("Half-width of those ranges", "", |one| percent(one.cpu.half_width)),
];

pub fn answer(corpus: &Corpus) -> Answer<'_> {
    let [left_out, streams] = left_out(corpus);
    let Scores { all, rate, cpu } = left_out.1;
    let columns = [left_out, streams, ("fitted", Scores::of(corpus.fitted()))];
    let hosts = corpus.points.iter().filter(|point| point.metric == Metric::Throughput);
    let hosts = hosts.map(|point| (point.published.scenario.as_str(), &point.left_out));
    let mut parts = vec![
        Part::text(METHOD),
        Part::table("", scoreboard(&LINES, &columns)),
        Part::plot(
            "corpus-points",
            plots::throughputs(hosts),
            "Each study is left out of its own fit.",
        ),
        Part::table("Left out, by traffic", by_traffic(corpus)),
        Part::table("Left out, by study", by_study(corpus)),
    ];
    for study in &corpus.studies {
        let points =
            Table::of(corpus.points.iter().filter(|one| one.published.study == study.name))
                .column("series", |one| one.published.series.clone())
                .column("point", |one| one.published.point.clone())
                .column("metric", |one| one.published.metric.clone())
                .compared("left out", |one| &one.left_out)
                .column(">fitted", |one| figure(&one.fitted, one.fitted.predicted))
                .bottleneck(|one| &one.left_out);
        let unexpressed =
            Table::of(corpus.unexpressed.iter().filter(|one| one.study == study.name))
                .column("series", |one| one.series.clone())
                .column("point", |one| one.point.clone())
                .column("metric", |one| one.metric.clone())
                .column(">measured", |one| number(one.value))
                .column("needs", |one| one.needs.clone());
        parts.extend([
            Part::Section(study.name.clone()),
            Part::text(&study.setup),
            Part::Note(study.credit.clone()),
            Part::table("", points.grid),
            Part::table("Points that the model cannot express", unexpressed.grid),
        ]);
    }
    let error = percent(all.as_is.mean);
    let detail = format!(
        "That is the mean over {} published figures. Given one measured point, a what-if is off \
             by {} in throughput, where guessing that nothing changes is off by {}, and by {} in CPU \
             against {}. It has the right direction in {} of pairs. The likely ranges hold {} of the \
             throughputs, with a mean half-width of {}.",
        all.as_is.count,
        percent(rate.anchored),
        percent(rate.nothing_changes),
        percent(cpu.anchored),
        percent(cpu.nothing_changes),
        percent(all.direction),
        percent(rate.held),
        percent(rate.half_width)
    );
    let answer = Answer {
        title: "The model against other people's measurements".to_owned(),
        headline: format!("On a study that it was not fitted to, rxsim is {error} off"),
        certainty: CERTAINTY.to_owned(),
        next: next::measure(),
        parts,
        ..Answer::default()
    };
    headed(answer, detail)
}

pub fn left_out(corpus: &Corpus) -> [(&'static str, Scores); 2] {
    let streams = corpus.left_out(|point| point.traffic == Traffic::Stream);
    [
        ("left out", Scores::of(corpus.left_out(|_| true))),
        ("left out, streams alone", Scores::of(streams)),
    ]
}

pub fn by_traffic(corpus: &Corpus) -> Grid {
    let kinds = [
        ("streams", Traffic::Stream),
        ("streams with random loss", Traffic::LossyStream),
        ("requests: rate", Traffic::RequestRate),
        ("requests: CPU", Traffic::RequestCpu),
        ("requests: p99", Traffic::RequestTail),
    ];
    Table::of(
        kinds.map(|(name, kind)| (name, Score::of(corpus.left_out(|one| one.traffic == kind)))),
    )
    .column("traffic", |(name, _)| *name)
    .column(">points", |(_, score)| score.as_is.count)
    .scored(|(_, score)| *score)
    .column(">within range", |(_, score)| percent(score.held))
    .grid
}

pub fn by_study(corpus: &Corpus) -> Grid {
    let score = |name: &String| Score::of(corpus.left_out(|one| one.published.study == *name));
    let points = |name: &String| {
        let expressed = score(name).as_is.count;
        let others = corpus.unexpressed.iter().filter(|one| one.study == *name).count();
        format!("{expressed} of {}", expressed + others)
    };
    Table::of(corpus.studies.iter().map(|study| study.name.clone()))
        .column("study", String::clone)
        .column(">points", points)
        .scored(score)
        .grid
}
