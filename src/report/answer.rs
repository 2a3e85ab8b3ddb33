//! One answer, which the screen and the page both show.

use super::format::{Grid, paragraph, plain, wrap};
use super::html::{Next, Page};
use super::next::MEASURE;
use super::plot::Figure;
use super::words;
use crate::scenario::Scenario;

pub const WIDTH: usize = 80;
const LABEL_WIDTH: usize = 12;
/// For each value of `host.costs_from`.
const HOSTS: [&str; 3] = [
    "Not measured: its CPU costs come from other hosts.",
    "Measured: its costs are fitted to its own profiles.",
    "Measured by `rxsim measure`, but for its driver's costs.",
];

#[derive(Default)]
pub struct Answer<'a> {
    pub(super) title: String,
    /// The lines that the screen starts with.
    pub(super) caption: Vec<String>,
    /// The few large words that the page starts with.
    pub(super) headline: String,
    pub(super) facts: Vec<Fact>,
    /// How far it can be trusted.
    pub(super) certainty: String,
    pub(super) next: Next,
    /// Whether the facts of the screen already say what `next` does.
    pub(super) has_next_above: bool,
    pub(super) parts: Vec<Part<'a>>,
    pub warnings: Vec<String>,
}

/// A sentence or two, which the screen has beside a label.
pub(super) struct Fact {
    place: Place,
    label: String,
    text: String,
    commands: Vec<String>,
}

/// Where the page has a fact.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    /// Under the headline.
    Lead,
    /// In the headline or the certainty, in their words.
    Top,
    Summary,
}

pub(super) enum Part<'a> {
    Section(String),
    Text(String),
    Note(String),
    /// These two have a heading, which may be empty.
    List(String, Vec<String>),
    Table(String, Grid),
    /// What a terminal cannot hold.
    OnPage(Box<dyn FnOnce(&mut Page) + 'a>),
    /// An extract of that.
    OnScreen(String),
}

/// `text` beside its label, wrapped to the screen.
pub fn entry(label: &str, text: &str) -> String {
    let labels = std::iter::once(label).chain(std::iter::repeat(""));
    (labels.zip(wrap(text, WIDTH - LABEL_WIDTH)))
        .map(|(label, line)| format!("{label:LABEL_WIDTH$}{line}\n"))
        .collect()
}

/// What `--set` changed. Only the command has the simulation's own keys.
pub(super) fn overrides(scenario: &Scenario) -> Vec<String> {
    let keys = scenario.overridden().into_iter().filter(|key| key.section() != "run");
    keys.map(|key| words::setting(key, scenario.value(key))).collect()
}

/// Commands are never wrapped, so that they can be copied.
fn commands(lines: &[String]) -> String {
    lines.iter().map(|line| format!("{:LABEL_WIDTH$}{}\n", "", plain(line))).collect()
}

impl<'a> Part<'a> {
    pub fn text(text: &str) -> Self {
        Self::Text(text.to_owned())
    }

    pub fn table(heading: &str, grid: Grid) -> Self {
        Self::Table(heading.to_owned(), grid)
    }

    pub fn plot(stem: &str, figure: impl Figure + 'a, caption: &'a str) -> Self {
        let stem = stem.to_owned();
        Self::OnPage(Box::new(move |page| _ = page.plot(&stem, figure, caption)))
    }

    fn screen(&self) -> String {
        let line = |text: &str| if text.is_empty() { String::new() } else { plain(text) + "\n" };
        match self {
            Self::Section(title) => format!("\n{}", line(title)),
            Self::Text(text) | Self::Note(text) => paragraph(text),
            Self::List(heading, items) if heading.is_empty() => {
                items.iter().map(|item| paragraph(item)).collect()
            }
            // These stay on a line each, for grep.
            Self::List(heading, items) => {
                items.iter().fold(line(heading), |all, item| all + "  " + &line(item))
            }
            Self::Table(_, grid) if grid.rows.is_empty() => String::new(),
            Self::Table(heading, grid) => format!("{}{grid}", line(heading)),
            Self::OnPage(_) => String::new(),
            Self::OnScreen(text) => text.clone(),
        }
    }

    fn add_to(self, page: &mut Page) {
        match self {
            Self::Section(title) => _ = page.section(&title),
            Self::Text(text) => _ = page.paragraph(&text),
            Self::Note(text) => _ = page.note(&text),
            Self::List(heading, items) => _ = page.heading(&heading).list(&items),
            Self::Table(_, grid) if grid.rows.is_empty() => {}
            Self::Table(heading, grid) => _ = page.heading(&heading).table(&grid),
            Self::OnPage(add) => add(page),
            Self::OnScreen(_) => {}
        }
    }
}

impl<'a> Answer<'a> {
    /// It names the scenario, after any word that its host cannot exist.
    pub(super) fn about(scenario: &Scenario, title: String, warnings: &[String]) -> Self {
        let (obstacles, description) = (scenario.obstacles(), scenario.description().to_owned());
        let impossible = (!obstacles.is_empty())
            .then(|| format!("This host cannot exist: {}.", obstacles.join("; and ")));
        let name = match description.as_str() {
            "" => scenario.name().to_owned(),
            description => format!("{}: {description}", scenario.name()),
        };
        let caption = impossible.iter().cloned().chain([name]).collect();
        let mut answer = Self { title, caption, warnings: warnings.to_vec(), ..Self::default() };
        let overrides = overrides(scenario);
        answer.on_page(move |page| {
            page.subtitle(&description).overrides(overrides).caveat(impossible);
        });
        answer
    }

    /// Says whether the hosts were measured. If one that was not has a full core, measuring comes next.
    ///
    /// Each scenario comes with whether a CPU limits it. `next` must have been set.
    pub(super) fn tell_hosts<'b>(&mut self, hosts: impl IntoIterator<Item = (&'b Scenario, bool)>) {
        let hosts = Vec::from_iter(hosts);
        let Some(least) =
            hosts.iter().map(|(one, _)| one.settings().host.costs_from.clone() as usize).min()
        else {
            return;
        };
        let text = match least {
            0 if hosts.iter().any(|(one, _)| one.is_measured()) => {
                "Not all were measured: some costs come from other hosts."
            }
            _ => HOSTS[least],
        };
        self.say(Place::Summary, "Host", [text.to_owned()]);
        let is_doubtful = hosts.iter().any(|(one, is_cpu)| *is_cpu && !one.is_measured());
        if is_doubtful && self.next.commands.first().is_none_or(|first| first != MEASURE) {
            self.next.text =
                format!("A CPU is the limit, so measure the host first. {}", self.next.text);
            self.next.commands.insert(0, MEASURE.to_owned());
        }
    }

    /// Adds a fact for each text. The first has the label.
    pub(super) fn say(
        &mut self,
        place: Place,
        label: &str,
        texts: impl IntoIterator<Item = String>,
    ) -> &mut Self {
        let labels = std::iter::once(label).chain(std::iter::repeat(""));
        let fact = |(label, text): (&str, String)| Fact {
            place,
            label: label.to_owned(),
            text,
            commands: Vec::new(),
        };
        self.facts.extend(labels.zip(texts).map(fact));
        self
    }

    /// Gives the last fact the commands that go with it.
    pub(super) fn with_commands(&mut self, commands: Vec<String>) {
        self.facts.last_mut().into_iter().for_each(|fact| fact.commands.clone_from(&commands));
    }

    /// Leaves a line of the screen empty.
    pub(super) fn pause(&mut self) {
        self.say(Place::Top, "", [String::new()]);
    }

    pub(super) fn on_page(&mut self, add: impl FnOnce(&mut Page) + 'a) {
        self.parts.push(Part::OnPage(Box::new(add)));
    }

    /// Without a command it is only for the page.
    fn ends_with_next(&self) -> bool {
        !self.next.commands.is_empty() && !self.has_next_above
    }

    pub fn screen(&self) -> String {
        let fact = |fact: &Fact| match fact.text.as_str() {
            "" => "\n".to_owned(),
            text => entry(&fact.label, text) + &commands(&fact.commands),
        };
        let mut blocks = vec![
            self.caption.iter().map(|text| paragraph(text)).collect(),
            self.facts.iter().map(fact).collect::<String>(),
        ];
        blocks.extend(self.parts.iter().map(Part::screen).filter(|block| !block.is_empty()));
        // It comes last, since that is where a terminal stops.
        if self.ends_with_next() {
            let next = entry("Next", &self.next.text) + &commands(&self.next.commands);
            match blocks.as_mut_slice() {
                [_, facts] => *facts += &next,
                _ => blocks.push(next),
            }
        }
        blocks.retain(|block| !block.is_empty());
        blocks.join("\n")
    }

    /// The screen as tables, for a notebook.
    #[cfg(feature = "python")]
    pub fn fragment(&self) -> String {
        let next = self.ends_with_next().then_some(("Next", &self.next.text, &self.next.commands));
        let facts =
            self.facts.iter().map(|it| (it.label.as_str(), &it.text, &it.commands)).chain(next);
        let left = "text-align: left";
        let markup = maud::html! {
            // The class keeps MathJax from reading two dollar signs as a formula.
            div.tex2jax_ignore.mathjax_ignore {
                @for line in &self.caption { p { (plain(line)) } }
                table {
                    @for (label, text, commands) in facts {
                        tr { th style=(left) { (label) } td style=(left) {
                            (plain(text))
                            @if !commands.is_empty() { pre { @for line in commands { (plain(line)) "\n" } } }
                        } }
                    }
                    @for warning in &self.warnings { tr { th style=(left) { "Warning" } td style=(left) { (plain(warning)) } } }
                }
                @for part in &self.parts {
                    @match part {
                        Part::Table(heading, grid) => { p { (plain(heading)) } (super::html::table(grid)) }
                        Part::OnPage(_) => {}
                        _ => pre { (part.screen()) },
                    }
                }
            }
        };
        markup.into_string()
    }

    pub fn page(self) -> Page {
        let mut page = Page::new(&self.title, &self.certainty, self.next);
        let at = |place| self.facts.iter().filter(move |fact| fact.place == place);
        page.headline(&self.headline).warnings(&self.warnings);
        at(Place::Lead).for_each(|fact| _ = page.lead(&fact.label, &fact.text));
        if at(Place::Summary).next().is_some() {
            page.section("In short");
        }
        for Fact { label, text, commands, .. } in at(Place::Summary) {
            page.labelled(label, text).commands(commands);
        }
        self.parts.into_iter().for_each(|part| part.add_to(&mut page));
        page
    }
}
