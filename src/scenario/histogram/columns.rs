//! Which columns hold the values and which the counts, by their headings.

use super::counts::Tally;
use super::words::{self, HIGHS, LOWS, is_among, says, says_only};
use super::{Measure, cell};
use crate::scenario::kind::quote;

/// These state that each count is its row's own, whatever the numbers look like.
const WEIGHTS: &str = "count counts weight weights";
pub(super) const COUNTS: &str = "n cnt freq frequency samples requests occurrences";
/// These count only where none of the above does.
pub(super) const EVENTS: &str = "hits calls ops operations events packets pkts messages msgs \
                                 reqs responses queries reads writes observations objects items \
                                 num number nr qty quantity";
const PERCENTS: &str = "percent percentage pct perc %";
const SHARES: &str = "probability prob share fraction frac proportion pmf";
const CUMULATIVE: &str =
    "cum cumul cumulative cumulated accumulated running cumsum cumcount cumfreq";
const CDFS: &str = "cdf ecdf cumpct cumprob";
const PERCENTILES: &str = "percentile percentiles pctl pctile quantile quantiles";
/// After a word for a count, these make it cumulative.
const AT_MOST: &str = "below under less most";
/// Shares of what is larger, which may or may not hold the row's own value.
const TAILS: &str = "ccdf survival exceedance complementary reverse inverse above greater";
const FILLERS: &str = "of total all rel relative request sample message packet hit call event";
/// Figures worked out for each row, such as `total_bytes`.
const DERIVED: &str = "total sum avg average mean median stddev cum cumulative count pct percent %";
/// More columns of counts than this are not compared.
const RIVALS_MAX: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Values {
    /// A value or a bin in each cell.
    Cells(usize),
    Pair(usize, usize),
    /// Each bin starts where the one before it ends.
    UpperEnds(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Counts {
    pub at: usize,
    pub tally: Tally,
    pub is_percent: bool,
}

pub(super) struct Columns {
    pub values: Values,
    pub counts: Counts,
    /// Columns with as good a claim to be the counts, which must then agree.
    pub rivals: Vec<Counts>,
    /// A cumulative column beside `counts`.
    pub beside: Option<Counts>,
    pub width: usize,
}

impl Values {
    pub fn ends(self) -> [usize; 2] {
        match self {
            Self::Cells(at) | Self::UpperEnds(at) => [at; 2],
            Self::Pair(low, high) => [low, high],
        }
    }
}

impl Columns {
    /// `labels` is the column that holds `p50` and the like.
    pub fn unnamed(
        cells: &[String],
        labels: Option<usize>,
        measure: Measure,
    ) -> Result<Self, String> {
        let [first, _] = cells else {
            return Err(format!(
                "a row is `{measure},count`, with a comma, a semicolon or a tab, or else the file \
                 needs the heading `low,high,count`"
            ));
        };
        let at = labels.unwrap_or(usize::from(!first.ends_with('%'))).min(1);
        let tally = if labels.is_some() { Tally::Percentile } else { Tally::Unstated };
        let counts = Counts { at, tally, is_percent: labels.is_some() };
        Ok(Self {
            values: Values::Cells(1 - at),
            counts,
            rivals: Vec::new(),
            beside: None,
            width: 2,
        })
    }

    pub fn named(
        headings: &[String],
        labels: Option<usize>,
        measure: Measure,
    ) -> Result<Self, String> {
        let (mut claims, mut others, mut tail) = (Vec::new(), Vec::new(), None);
        for (at, heading) in headings.iter().enumerate().filter(|(_, one)| !cell::is_value(one)) {
            let is_percent = labels == Some(at) || says(heading, PERCENTS);
            match claim(heading).or((labels == Some(at)).then_some((3, Tally::Percentile))) {
                Some(_) if is_tail(heading) => tail = Some(heading),
                Some((rank, tally)) => {
                    let tally = if labels == Some(at) { Tally::Percentile } else { tally };
                    claims.push((rank, Counts { at, tally, is_percent }));
                }
                None => others.push(at),
            }
        }
        let le = others.iter().copied().find(|&at| says(&headings[at], "le"));
        if let (Some(le), [], &[one, other]) = (le, &claims[..], &others[..]) {
            // Prometheus calls the count of a bucket its value.
            let at = if le == one { other } else { one };
            if says_only(&headings[at], &["value bucket"]) {
                claims.push((0, Counts { at, tally: Tally::Own, is_percent: false }));
                others = vec![le];
            }
        }
        let all = || quote(&headings.join(","));
        claims.sort_by_key(|(rank, _)| *rank);
        let Some(&(best, mut counts)) = claims.first() else {
            return Err(match tail {
                Some(tail) => format!(
                    "{} counts what is larger; give each row's own `count`, or the `cumulative` \
                     count up to its {measure}",
                    quote(tail)
                ),
                None => format!(
                    "the heading {} names no column of counts; call it `count`, or `cumulative` if \
                     it is a running total",
                    all()
                ),
            });
        };
        let values = values(headings, others, measure)
            .map_err(|cause| format!("the heading {} {cause}", all()))?;
        if le.is_some_and(|le| values == Values::UpperEnds(le)) {
            counts.tally = counts.tally.accumulated();
        }
        let rest = claims[1..].iter();
        let is_plain = headings[counts.at].eq_ignore_ascii_case("count");
        let rivals = rest.clone().filter(|(rank, _)| *rank == best && !is_plain);
        Ok(Self {
            values,
            counts,
            rivals: rivals.map(|(_, one)| *one).take(RIVALS_MAX).collect(),
            beside: rest.map(|(_, one)| *one).find(|one| one.tally.is_cumulative()),
            width: headings.len(),
        })
    }
}

fn is_tail(heading: &str) -> bool {
    says(heading, TAILS)
        || heading.contains(['>', '≥'])
        || heading.replace(' ', "").starts_with("1-")
}

/// What kind of counts a column holds, if any, and its rank among such columns. The least is taken.
fn claim(heading: &str) -> Option<(u8, Tally)> {
    let any = |lists: &[&str]| lists.iter().any(|list| says(heading, list));
    let (rank, own) = match () {
        () if any(&[PERCENTS, SHARES]) => (2, Some(Tally::Share)),
        () if any(&[WEIGHTS]) => (0, Some(Tally::Own)),
        // `size of requests` is no count.
        () if words::names(heading, Measure::Size) => (0, None),
        () if any(&[COUNTS]) => (0, Some(Tally::Events)),
        () if any(&[EVENTS]) && !words::names(heading, Measure::Time) => (1, Some(Tally::Events)),
        () => (0, None),
    };
    let ends_bounded = words::words(heading)
        .iter()
        .rfind(|word| !is_among(word, "than or equal to size %"))
        .is_some_and(|word| is_among(word, AT_MOST));
    let is_bounded = ends_bounded || any(&["le"]) || heading.contains(['<', '≤']);
    let (rank, tally) = match own {
        _ if any(&[PERCENTILES]) => (3, Tally::Percentile),
        _ if any(&[CDFS, "ccdf survival exceedance"]) => (3, Tally::Cdf),
        Some(own) if is_bounded || any(&[CUMULATIVE]) => (3, own.accumulated()),
        None if any(&[CUMULATIVE]) && !words::names(heading, Measure::Size) => {
            (3, Tally::Cumulative)
        }
        own => (rank, own?),
    };
    // A share of the bytes or of the time is no share of the requests.
    let has_unit =
        |measure| words::stated_unit(heading, measure).is_some_and(|unit| unit.len() > 1);
    let is_timed = has_unit(Measure::Time) || says(heading, "time") && tally != Tally::Cdf;
    if has_unit(Measure::Size) || is_timed && !matches!(tally, Tally::Own | Tally::Events) {
        return None;
    }
    let known = [WEIGHTS, COUNTS, EVENTS, PERCENTS, SHARES, CUMULATIVE, CDFS, PERCENTILES, FILLERS];
    // `error_count` gives way to any plain heading.
    Some((if says_only(heading, &known) { rank } else { rank + 4 }, tally))
}

/// Whether its `to` or `from` is no end of a bin, as in `time_to_ack_us` or `end_to_end_ms`.
fn is_prose(heading: &str, measure: Measure) -> bool {
    let is_small = |word: &str| is_among(word, "to end from start begin left right");
    let is_other = |word: &str| {
        let is_end = is_among(word, LOWS) || is_among(word, HIGHS);
        !is_end && !words::is_about(word, measure) && !words::names_a_value(word)
    };
    let all = words::words(heading);
    let small = all.iter().filter(|word| is_small(word)).count();
    small > 1 || small == 1 && all.iter().any(|word| is_other(word))
}

/// The error completes a sentence that starts with the heading.
fn values(headings: &[String], mut others: Vec<usize>, measure: Measure) -> Result<Values, String> {
    if others.len() > 1 {
        others.retain(|&at| !headings[at].is_empty() && !words::is_foreign(&headings[at], measure));
    }
    let is_high = |at: usize| says(&headings[at], HIGHS) || headings[at].contains(['<', '≤']);
    let is_low = |at: usize| says(&headings[at], LOWS) || headings[at].contains(['>', '≥']);
    let low = others.iter().copied().find(|&at| is_low(at) && !is_high(at));
    let high = others.iter().copied().find(|&at| is_high(at) && !is_low(at));
    if let (Some(low), Some(high)) = (low, high) {
        return Ok(Values::Pair(low, high));
    }
    let rank = |at: usize| {
        let heading = &headings[at];
        let has_unit = !words::words(heading).is_empty() && words::unit(heading, measure).is_some();
        let is_named = words::names(heading, measure);
        let is_derived = words::words(heading).iter().any(|word| is_among(word, DERIVED));
        let is_value = has_unit || is_named || words::names_a_value(heading) || is_high(at);
        (is_value || others.len() == 1).then_some((
            is_derived,
            !is_named,
            is_named && is_high(at),
            is_named && !has_unit,
        ))
    };
    let mut ranked: Vec<_> = others.iter().filter_map(|&at| Some((rank(at)?, at))).collect();
    ranked.sort_unstable();
    // Of `bucket,time_us` or `bucket,us`, only one can be read as times.
    let is_readable = |at: usize| words::unit(&headings[at], measure).is_some();
    let best = ranked.first().map(|(rank, _)| *rank);
    let mut tied: Vec<usize> =
        ranked.iter().filter(|(rank, _)| Some(*rank) == best).map(|(_, at)| *at).collect();
    if tied.iter().any(|&at| is_readable(at)) {
        tied.retain(|&at| is_readable(at));
    }
    match tied[..] {
        [] => Err(format!("is neither `{measure},count` nor `low,high,count`")),
        [at] if is_prose(&headings[at], measure) => Ok(Values::Cells(at)),
        [at] if Some(at) == low => Err("gives only the lower ends; add a column `high`".to_owned()),
        [at] if Some(at) == high => Ok(Values::UpperEnds(at)),
        [at] => Ok(Values::Cells(at)),
        [one, other, ..] => Err(format!(
            "has both {} and {}; keep one column of {measure}s",
            quote(&headings[one]),
            quote(&headings[other])
        )),
    }
}
