//! The text of a file, and messages that point into it.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::error::Error;

/// Where a text came from, which decides what the paths in it are relative to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Home {
    Builtin,
    Disk(PathBuf),
    /// A string or an override. Its paths are relative to the working folder.
    Memory,
    /// The same for the scenario's own name, which alone may be a pipe.
    Argument,
}

impl Home {
    /// `None` for a built-in file, which must mean the same on every machine.
    pub fn folder(&self) -> Option<&Path> {
        match self {
            Self::Builtin => None,
            Self::Disk(path) => path.parent(),
            Self::Memory | Self::Argument => Some(Path::new("")),
        }
    }
}

pub(super) struct Source {
    /// A path or a built-in name, for messages.
    pub label: String,
    pub home: Home,
    pub text: String,
    /// Whether one of rxsim's commands wrote it as it is.
    pub is_sealed: bool,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn new(label: &str, home: Home, text: &str) -> Arc<Self> {
        let after_breaks = text.match_indices('\n').map(|(offset, _)| offset + 1);
        let line_starts = [0].into_iter().chain(after_breaks).collect();
        let is_sealed = home != Home::Builtin && crate::files::is_sealed(text);
        Arc::new(Self {
            label: label.to_owned(),
            home,
            text: text.to_owned(),
            is_sealed,
            line_starts,
        })
    }

    pub fn place(self: &Arc<Self>, span: Range<usize>) -> Place {
        Place { source: Arc::clone(self), span }
    }
}

/// A stretch of a file. `Display` gives the file and the line.
#[derive(Clone)]
pub struct Place {
    pub(super) source: Arc<Source>,
    span: Range<usize>,
}

impl Place {
    /// Counted from 1.
    fn line(&self) -> usize {
        self.source.line_starts.partition_point(|start| *start <= self.span.start)
    }

    /// The text of the line on which it starts, and that line's offset in the file.
    pub(super) fn line_text(&self) -> (&str, usize) {
        let start = self.source.line_starts[self.line() - 1];
        (self.source.text[start..].lines().next().unwrap_or(""), start)
    }

    /// `message` with the file and the line before it, and the line's text under it.
    pub(super) fn error(&self, message: impl fmt::Display) -> Error {
        /// Enough to fill a terminal's line on either side, however long the file's line is.
        const CONTEXT: usize = 200;
        let (line, offset) = self.line_text();
        let start = line.floor_char_boundary(self.span.start - offset);
        let end = line.ceil_char_boundary(self.span.end.saturating_sub(offset)).max(start);
        let shown = &line[..line.floor_char_boundary(start + CONTEXT)];
        let snippet = Snippet::source(shown)
            .line_start(self.line())
            .annotation(AnnotationKind::Primary.span(start..end.min(shown.len())));
        let report = [Group::with_level(Level::ERROR).element(snippet)];
        Error::new(format!("{self}: {message}\n{}", Renderer::plain().render(&report)))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.source.label, self.line())
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
