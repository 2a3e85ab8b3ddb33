//! One self-contained `report.html`, built part by part.
//!
//! Every `&str` is escaped, so it may come from a user. In prose, `backticks` set code.

#[cfg(test)]
mod tests;

use std::path::PathBuf;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde::Serialize;

use super::format::{Grid, plain};
use super::plot::{Figure, Plot};
use crate::error::Result;
use crate::files::Out;
use crate::model::MODEL_VERSION;

pub const PAGE: &str = "report.html";

/// Makes the browser refuse anything that is not in the file.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// A table with more columns than this becomes cards on a phone.
const NARROW_COLUMNS_MAX: usize = 3;
const WORD_MAX: usize = 12;

/// A report. It opens with the answer, how sure that is, what to try next, and the warnings.
/// The other parts follow in the order of the calls.
#[derive(Clone, Debug, Default)]
pub struct Page {
    title: String,
    subtitle: String,
    /// The settings that differ from the scenario's file.
    overrides: Vec<String>,
    command: String,
    /// That of results which another release stored.
    stored_by: Option<u32>,
    answer: Vec<Markup>,
    certainty: String,
    next: Next,
    figures: Vec<(String, String)>,
    warnings: Vec<String>,
    sections: Vec<String>,
    parts: Vec<Part>,
    styles: Vec<&'static str>,
    scripts: Vec<&'static str>,
    attachments: Vec<(String, Vec<u8>)>,
}

/// What to try, and the commands that do it.
#[derive(Clone, Debug, Default)]
pub struct Next {
    pub text: String,
    pub commands: Vec<String>,
}

#[derive(Clone, Debug)]
enum Part {
    Markup(Markup),
    Plot { stem: String, wide: Plot, narrow: Plot, caption: String },
}

fn prose(text: &str) -> Markup {
    let text = plain(text);
    let paired = text.matches('`').count().is_multiple_of(2);
    html! {
        @if paired {
            @for (index, piece) in text.split('`').enumerate() {
                @if index % 2 == 1 { code { (piece) } } @else { (piece) }
            }
        } @else { (text) }
    }
}

fn labelled(label: &str, text: &str) -> Markup {
    html! { @if !label.is_empty() { strong { (plain(label)) ": " } } (prose(text)) }
}

/// Lines for a shell, with a button that copies them.
fn commands(lines: &[String]) -> Markup {
    let text = Vec::from_iter(lines.iter().map(|line| plain(line))).join("\n");
    html! { @if !lines.is_empty() {
        div.command { pre { (text) } button type="button" aria-live="polite" { "Copy" } }
    } }
}

impl Page {
    /// `certainty` says how far the answer can be trusted.
    pub fn new(title: &str, certainty: &str, next: Next) -> Self {
        let scripts = vec![include_str!("copy.js")];
        Self {
            title: plain(title),
            certainty: certainty.to_owned(),
            next,
            scripts,
            ..Self::default()
        }
    }

    /// Sets the line under the title, such as a scenario's description.
    pub fn subtitle(&mut self, text: &str) -> &mut Self {
        self.subtitle = plain(text);
        self
    }

    pub fn overrides(&mut self, each: Vec<String>) -> &mut Self {
        self.overrides = each;
        self
    }

    /// Names the command that made the page.
    pub fn made_by(&mut self, command: &str) -> &mut Self {
        self.command = plain(command);
        self
    }

    pub fn of_model(&mut self, version: u32) -> &mut Self {
        self.stored_by = Some(version).filter(|version| *version != MODEL_VERSION);
        self
    }

    /// Puts a word ahead of the answer, if there is one.
    pub fn caveat(&mut self, text: Option<String>) -> &mut Self {
        self.answer.splice(..0, text.map(|text| html! { p.warning { (prose(&text)) } }));
        self
    }

    /// States the result in a few large words.
    pub fn headline(&mut self, headline: &str) -> &mut Self {
        self.answer.push(html! { p.headline { (prose(headline)) } });
        self
    }

    /// Adds a sentence that backs them.
    pub fn detail(&mut self, text: &str) -> &mut Self {
        self.lead("", text)
    }

    /// The same after a label.
    pub fn lead(&mut self, label: &str, text: &str) -> &mut Self {
        self.answer.push(html! { @if !text.is_empty() { p { (labelled(label, text)) } } });
        self
    }

    /// Adds a row of key figures under the answer, each as its name and its value.
    pub fn figures(&mut self, figures: &[(&str, String)]) -> &mut Self {
        self.figures.extend(figures.iter().map(|(name, value)| (plain(name), plain(value))));
        self
    }

    pub fn warnings(&mut self, warnings: &[String]) -> &mut Self {
        self.warnings.extend_from_slice(warnings);
        self
    }

    /// Starts a section, which the page's contents link to.
    pub fn section(&mut self, title: &str) -> &mut Self {
        self.sections.push(plain(title));
        self.markup(html! { h2 id={ "section-" (self.sections.len()) } { (plain(title)) } })
    }

    /// Adds a heading inside a section, unless it is empty.
    pub fn heading(&mut self, title: &str) -> &mut Self {
        self.markup(html! { @if !title.is_empty() { h3 { (plain(title)) } } })
    }

    /// Adds a paragraph that starts with its label. One with none, or an indented one, goes on from the last.
    pub fn labelled(&mut self, label: &str, text: &str) -> &mut Self {
        let goes_on = label.starts_with(' ') || label.is_empty();
        self.markup(html! { p.under[goes_on] { (labelled(label.trim(), text)) } })
    }

    pub fn paragraph(&mut self, text: &str) -> &mut Self {
        self.markup(html! { p { (prose(text)) } })
    }

    /// Adds a paragraph of small print.
    pub fn note(&mut self, text: &str) -> &mut Self {
        self.markup(html! { p.note { (prose(text)) } })
    }

    pub fn list(&mut self, items: &[String]) -> &mut Self {
        self.markup(
            html! { @if !items.is_empty() { ul { @for item in items { li { (prose(item)) } } } } },
        )
    }

    pub fn commands(&mut self, lines: &[String]) -> &mut Self {
        self.markup(commands(lines))
    }

    pub fn table(&mut self, grid: &Grid) -> &mut Self {
        self.markup(table(grid))
    }

    /// Shows a plot, which is also saved as `STEM.svg` and `STEM.png`. `caption` may be empty.
    ///
    /// A stem is made safe as a file name, and gets a number if the page already has it.
    pub fn plot(&mut self, stem: &str, figure: impl Figure, caption: &str) -> &mut Self {
        let safe = |c: char| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' };
        let base: String = stem.chars().take(100).map(safe).collect();
        let mut stem = base.clone();
        let mut count = 1;
        while self.plots().any(|(other, _)| other.eq_ignore_ascii_case(&stem)) {
            count += 1;
            stem = format!("{base}-{count}");
        }
        let [wide, narrow] = [Plot::WIDE, Plot::NARROW].map(|width| figure.plot(width));
        self.parts.push(Part::Plot { stem, wide, narrow, caption: caption.to_owned() });
        self
    }

    /// Hides what `fill` adds until the reader opens it.
    pub fn folded(&mut self, summary: &str, fill: impl FnOnce(&mut Self)) -> &mut Self {
        self.markup(html! { (PreEscaped("<details>")) summary { (plain(summary)) } });
        fill(self);
        self.markup(PreEscaped("</details>".to_owned()))
    }

    /// Shows what `fill` adds only where scripts do not run, as in some viewers of CI artefacts.
    pub fn without_script(&mut self, fill: impl FnOnce(&mut Self)) -> &mut Self {
        self.markup(PreEscaped("<noscript>".to_owned()));
        fill(self);
        self.markup(PreEscaped("</noscript>".to_owned()))
    }

    /// Adds markup of the caller's own, such as the controls of a script.
    pub fn markup(&mut self, markup: Markup) -> &mut Self {
        self.parts.push(Part::Markup(markup));
        self
    }

    /// Embeds `value` for `JSON.parse(document.getElementById(id).textContent)`.
    pub fn data(&mut self, id: &'static str, value: &impl Serialize) -> &mut Self {
        // `<` occurs only inside JSON strings, and without it nothing can end the element.
        let json = serde_json::to_string(value).unwrap_or_default().replace('<', "\\u003c");
        self.markup(html! { script type="application/json" id=(id) { (PreEscaped(json)) } })
    }

    /// Adds a script that runs once the page is there. It is static, so no user's text is in it.
    pub fn script(&mut self, source: &'static str) -> &mut Self {
        self.scripts.push(source);
        self
    }

    /// Adds rules to the page's style sheet.
    pub fn style(&mut self, rules: &'static str) -> &mut Self {
        self.styles.push(rules);
        self
    }

    /// Adds a file that is saved beside the page.
    pub fn attach(&mut self, name: &str, content: impl Into<Vec<u8>>) -> &mut Self {
        self.attachments.push((name.to_owned(), content.into()));
        self
    }

    pub fn attach_json(&mut self, name: &str, value: &serde_json::Value) -> &mut Self {
        self.attach(name, format!("{value:#}\n"))
    }

    /// Writes the attachments, the plots and then the page, and returns the page's path.
    pub fn save(&mut self, out: &Out) -> Result<PathBuf> {
        let mut files = std::mem::take(&mut self.attachments);
        for (stem, plot) in self.plots() {
            files.push((format!("{stem}.svg"), plot.svg()?.into()));
            files.push((format!("{stem}.png"), plot.png()?));
        }
        files.push((PAGE.to_owned(), self.render()?.into()));
        out.write(&files).map(|()| out.path.join(PAGE))
    }

    pub fn render(&self) -> Result<String> {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) " - rxsim" }
                    link rel="icon" href="data:,";
                    style {
                        (PreEscaped(include_str!("style.css")))
                        @for rules in &self.styles { (PreEscaped(rules)) }
                    }
                }
                body {
                    main {
                        (self.top())
                        @for part in &self.parts {
                            @match part {
                                Part::Markup(markup) => (markup),
                                Part::Plot { wide, narrow, caption, .. } => (figure(wide, narrow, caption)?),
                            }
                            "\n"
                        }
                    }
                    footer {
                        "Simulated by rxsim "
                        @match self.stored_by {
                            Some(version) => { "with model version " (version) ", and shown as it was stored." }
                            None => { (env!("CARGO_PKG_VERSION")) ", model version " (MODEL_VERSION) "." }
                        }
                    }
                    @for source in &self.scripts { script { (PreEscaped(source)) } }
                }
            }
            "\n"
        };
        Ok(page.into_string())
    }

    fn top(&self) -> Markup {
        let warning = |text: &str| html! { p.warning { strong { "Warning: " } (prose(text)) } };
        let shown = if self.warnings.len() > 2 { 1 } else { self.warnings.len() };
        let (first, others) = self.warnings.split_at(shown);
        html! {
            h1 { (self.title) }
            @if !self.subtitle.is_empty() { p.subtitle { (self.subtitle) } }
            @if !self.overrides.is_empty() {
                p.overrides { strong { "Changed: " } (prose(&self.overrides.join("; "))) }
            }
            @if !self.command.is_empty() { p.asked { "Made by " code { (self.command) } } }
            div.answer {
                @for part in &self.answer { (part) }
                p.certainty { strong { "How sure: " } (prose(&self.certainty)) }
                p.next { strong { "Next: " } (prose(&self.next.text)) }
                (commands(&self.next.commands))
            }
            @if !self.figures.is_empty() {
                dl { @for (name, value) in &self.figures { div { dt { (name) } dd { (value) } } } }
            }
            @for text in first { (warning(text)) }
            @if !others.is_empty() {
                details {
                    summary { (others.len()) " more warnings" }
                    @for text in others { (warning(text)) }
                }
            }
            @if self.sections.len() > 2 {
                nav { @for (index, title) in self.sections.iter().enumerate() {
                    a href={ "#section-" (index + 1) } { (title) }
                } }
            }
        }
    }

    fn plots(&self) -> impl Iterator<Item = (&str, &Plot)> {
        self.parts.iter().filter_map(|part| match part {
            Part::Plot { stem, wide, .. } => Some((stem.as_str(), wide)),
            Part::Markup(_) => None,
        })
    }
}

fn figure(wide: &Plot, narrow: &Plot, caption: &str) -> Result<Markup> {
    Ok(html! {
        figure {
            div.wide { (PreEscaped(wide.svg()?)) }
            div.narrow { (PreEscaped(narrow.svg()?)) }
            @if !caption.is_empty() { figcaption { (prose(caption)) } }
        }
    })
}

pub fn table(grid: &Grid) -> Markup {
    let columns: Vec<(&str, bool)> = grid.columns().collect();
    let texts = Vec::from_iter((0..columns.len()).filter(|&at| !columns[at].1));
    // The column that names a row, and so heads its card.
    let name = match texts[..] {
        [at @ 0, ..] => Some(at),
        [at] if at + 1 == columns.len() => Some(at),
        _ => None,
    };
    // A short value that was broken would read as two.
    let is_word = |cell: &str| cell.len() <= WORD_MAX && !cell.contains(' ');
    html! {
        div.scroll { table.cards[columns.len() > NARROW_COLUMNS_MAX] {
            thead { tr { @for (text, right) in &columns { th.number[*right] { (plain(text)) } } } }
            tbody { @for row in &grid.rows {
                tr { @for (at, (cell, (heading, right))) in row.iter().zip(&columns).enumerate() {
                    td.number[*right].name[name == Some(at)].word[is_word(cell)] data-label=(plain(heading)) {
                        (plain(cell))
                    }
                } }
            } }
        } }
    }
}
