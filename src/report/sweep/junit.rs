//! The checks as JUnit XML: a test case for each, which names the points that missed.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::text;
use crate::report::format::plain;
use crate::study::sweep::{Summary, Sweep, Tally};

pub fn render(sweep: &Sweep, summary: &Summary) -> io::Result<Vec<u8>> {
    let tallies = &summary.tallies;
    let count = |test: fn(&&Tally) -> bool| tallies.iter().filter(test).count().to_string();
    let name = plain(&sweep.name);
    let (tests, failures) = (count(|_| true), count(|one| one.covered > 0 && !one.passed()));
    let errors = count(|tally| tally.covered == 0);
    let totals = [("name", &name), ("tests", &tests), ("failures", &failures), ("errors", &errors)]
        .map(|(key, value)| (key, value.as_str()));

    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(totals).write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes(totals);
        let cases = |xml: &mut _| tallies.iter().try_for_each(|one| case(xml, sweep, one));
        suite.write_inner_content(cases).map(drop)
    })?;
    Ok([xml.into_inner(), b"\n".to_vec()].concat())
}

fn case(xml: &mut Writer<Vec<u8>>, sweep: &Sweep, tally: &Tally) -> io::Result<()> {
    let (class, name) = (plain(&sweep.name), plain(&tally.name));
    let case = xml.create_element("testcase");
    let case = case.with_attributes([("classname", class.as_str()), ("name", name.as_str())]);
    if tally.passed() && tally.undecided == 0 {
        return case.write_empty().map(drop);
    }
    let lines = text::misses_up_to(&sweep.design, tally, usize::MAX);
    let body: String = lines.iter().map(|line| plain(line) + "\n").collect();
    let inner = |xml: &mut Writer<Vec<u8>>| {
        let ending = match tally.covered {
            0 => "error",
            _ if tally.passed() => "skipped",
            _ => "failure",
        };
        xml.create_element(ending)
            .with_attribute(("message", text::outcome(tally).as_str()))
            .write_text_content(BytesText::new(&body))
            .map(drop)
    };
    case.write_inner_content(inner).map(drop)
}
