//! A position in cleaned text that moves a word at a time.
//!
//! A line break is only white space here, so wrapped lines and lost breaks read like the original.

/// Copy it to look ahead.
#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a> {
    /// From the start of the next word on.
    rest: &'a str,
    /// Empty at the end.
    word: &'a str,
    /// Spaces before the word, or `None` if it starts a line.
    gap: Option<usize>,
}

impl<'a> Cursor<'a> {
    /// The first word starts a line if a newline comes before it.
    pub fn new(text: &'a str) -> Self {
        let bytes = text.as_bytes();
        let (mut start, mut starts_line) = (0, false);
        loop {
            while let Some(&byte @ (b' ' | b'\n')) = bytes.get(start) {
                starts_line |= byte == b'\n';
                start += 1;
            }
            let mut end = start;
            while end < bytes.len() && bytes[end] != b' ' && bytes[end] != b'\n' {
                end += 1;
            }
            // Quoting marks end up inside a line when its breaks are lost.
            if end == start || bytes[start..end].iter().any(|byte| *byte != b'>') {
                let gap = (!starts_line).then_some(start);
                return Self { rest: &text[start..], word: &text[start..end], gap };
            }
            start = end;
        }
    }

    pub fn word(&self) -> &'a str {
        self.word
    }

    pub fn rest(&self) -> &'a str {
        self.rest
    }

    pub fn gap(&self) -> Option<usize> {
        self.gap
    }

    /// Whether the word starts a line, or the text has ended.
    pub fn starts_line(&self) -> bool {
        self.gap.is_none() || self.word.is_empty()
    }

    /// What is left of the line. Ask once a line and not once a word, or long lines take for ever.
    pub fn line(&self) -> &'a str {
        self.rest.split('\n').next().unwrap_or("").trim_end()
    }

    /// Moves on by `bytes` of `rest()`.
    pub fn skip(&mut self, bytes: usize) {
        *self = Self::new(self.rest.get(bytes..).unwrap_or(""));
    }

    /// Takes the word if `read` makes something of it.
    pub fn take<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        if self.word.is_empty() {
            return None;
        }
        let value = read(self.word)?;
        self.skip(self.word.len());
        Some(value)
    }

    pub fn take_if(&mut self, test: impl FnOnce(&str) -> bool) -> Option<&'a str> {
        self.take(|word| test(word).then_some(word))
    }

    pub fn take_any(&mut self) -> Option<&'a str> {
        self.take(Some)
    }

    /// Runs `read`, and stays put if it fails.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let value = read(&mut ahead)?;
        *self = ahead;
        Some(value)
    }

    /// Takes these words. After a closing colon, the value may follow with no space.
    #[inline]
    pub fn phrase(&mut self, phrase: &str) -> Option<()> {
        if self.word.as_bytes().first() != phrase.as_bytes().first() {
            return None;
        }
        self.attempt(|at| {
            for part in phrase.split(' ') {
                if at.word != part && !(part.ends_with(':') && at.word.starts_with(part)) {
                    return None;
                }
                at.skip(part.len());
            }
            Some(())
        })
    }

    /// Takes these words, whatever punctuation follows the last of them.
    pub fn says(&mut self, phrase: &str) -> bool {
        let words = |at: &mut Self| {
            phrase.split(' ').try_for_each(|part| {
                let rest = at.word.strip_prefix(part)?;
                rest.bytes().all(|byte| byte.is_ascii_punctuation()).then(|| at.skip(at.word.len()))
            })
        };
        self.word.as_bytes().first() == phrase.as_bytes().first() && self.attempt(words).is_some()
    }

    /// The next so many bytes, at most.
    pub fn ahead(&self, bytes: usize) -> &'a str {
        &self.rest[..self.rest.floor_char_boundary(bytes)]
    }

    pub fn has(&mut self, phrase: &str) -> bool {
        self.phrase(phrase).is_some()
    }
}

/// Whether a word says that the author left something out.
pub fn is_elision(word: &str) -> bool {
    let inner = word.trim_matches(['[', ']', '(', ')', '<', '>', ',']);
    let named = ["snip", "snipped", "cut", "trimmed"].contains(&inner.trim_matches(['.', '-']));
    (named && inner.len() < word.len()) || (inner.len() >= 3 && inner.bytes().all(|b| b == b'.'))
}
