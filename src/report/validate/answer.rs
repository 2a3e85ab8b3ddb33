//! One answer, which the screen and the page both show.

use std::path::PathBuf;

use crate::error::Result;
use crate::files::Out;
use crate::report::format::{Grid, paragraph};
use crate::report::html::{Next, Page};
use crate::report::plot::Figure;
use crate::report::screen;

#[derive(Default)]
pub struct Answer<'a> {
    pub(super) title: String,
    pub(super) headline: String,
    /// The sentences that back the headline.
    pub(super) detail: String,
    pub(super) certainty: String,
    pub(super) next: Next,
    pub(super) parts: Vec<Part<'a>>,
    pub json: serde_json::Value,
}

pub(super) enum Part<'a> {
    Section(String),
    Text(String),
    Note(String),
    List(Vec<String>),
    /// With its heading, which may be empty.
    Table(String, Grid),
    /// What a terminal cannot hold.
    OnPage(Box<dyn FnOnce(&mut Page) + 'a>),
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
        match self {
            Self::Section(title) => format!("\n{title}\n"),
            Self::Text(text) | Self::Note(text) => paragraph(text),
            Self::List(items) => items.iter().map(|item| paragraph(item)).collect(),
            Self::Table(_, grid) if grid.rows.is_empty() => String::new(),
            Self::Table(heading, grid) if heading.is_empty() => grid.to_string(),
            Self::Table(heading, grid) => format!("{heading}\n{grid}"),
            Self::OnPage(_) => String::new(),
        }
    }

    fn add_to(self, page: &mut Page) {
        match self {
            Self::Section(title) => _ = page.section(&title),
            Self::Text(text) => _ = page.paragraph(&text),
            Self::Note(text) => _ = page.note(&text),
            Self::List(items) => _ = page.list(&items),
            Self::Table(_, grid) if grid.rows.is_empty() => {}
            Self::Table(heading, grid) if heading.is_empty() => _ = page.table(&grid),
            Self::Table(heading, grid) => _ = page.heading(&heading).table(&grid),
            Self::OnPage(add) => add(page),
        }
    }
}

impl Answer<'_> {
    /// The headline also comes last, since that is where a terminal stops.
    pub fn screen(&self) -> String {
        let headline = paragraph(&format!("{}. {}", self.headline, self.detail));
        let advice = screen::entry("How sure", &self.certainty) + &screen::next(&self.next);
        let top = [paragraph(&self.title), headline, advice];
        let mut blocks = Vec::from_iter(top.into_iter().chain(self.parts.iter().map(Part::screen)));
        blocks.retain(|block| !block.is_empty());
        blocks.push(paragraph(&format!("{}.", self.headline)));
        blocks.join("\n")
    }

    /// Writes the page, its plots and the JSON, and returns the page's path.
    pub fn save(self, warnings: &[String], folder: &Out) -> Result<PathBuf> {
        let mut page = Page::new(&self.title, &self.certainty, self.next);
        page.answer(&self.headline, &self.detail).warnings(warnings);
        self.parts.into_iter().for_each(|part| part.add_to(&mut page));
        page.attach_json("reproduce.json", &self.json).save(folder)
    }
}
