//! Undoes what terminals, mail, Markdown and web pages do to a line.

use super::limits::NAME_MAX;

const ENTITIES: &[(&str, char)] = &[
    ("&gt;", '>'),
    ("&lt;", '<'),
    ("&amp;", '&'),
    ("&quot;", '"'),
    ("&#34;", '"'),
    ("&#39;", '\''),
    ("&#x27;", '\''),
    ("&nbsp;", ' '),
];

/// Appends `line` to `out` without quoting, colour, escapes or look-alike characters.
///
/// Spacing is kept, because a function graph nests by it.
pub fn clean(line: &str, out: &mut String) {
    let plain = |byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'\\' | b'&' | b'`' | b'<');
    if line.bytes().all(plain) {
        out.push_str(unquote(line));
    } else {
        out.push_str(unquote(&plain_characters(line)));
    }
}

/// Blanks the `#` of a paste that is commented out as a whole. Offsets stay as they are.
pub fn uncomment(text: String) -> String {
    let commented = text.lines().all(|line| line.is_empty() || line.starts_with('#'));
    if commented { text.replace("\n#", "\n ") } else { text }
}

/// Text from outside, made safe for one line of a message or a comment.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() || is_invisible(c) { '?' } else { c }).collect()
}

/// The start of a name or a message, on one line.
pub fn excerpt(text: &str) -> String {
    let mut kept = String::new();
    for c in text.trim().chars().take(NAME_MAX) {
        if !c.is_whitespace() {
            kept.push(c);
        } else if !kept.ends_with(' ') {
            kept.push(' ');
        }
    }
    kept
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// Strips `>`, `|` and a patch's `+` to any depth. An indented `|` belongs to a call graph and stays.
fn unquote(mut line: &str) -> &str {
    while let Some(rest) =
        line.trim_start().strip_prefix('>').or_else(|| line.strip_prefix(['|', '+']))
    {
        line = rest.strip_prefix(' ').unwrap_or(rest);
    }
    line
}

fn plain_characters(line: &str) -> String {
    let mut out = String::with_capacity(line.len());
    let mut rest = line;
    while let Some(c) = rest.chars().next() {
        if let Some((length, stands_for)) = markup(rest) {
            out.extend(stands_for);
            rest = &rest[length..];
            continue;
        }
        rest = &rest[c.len_utf8()..];
        let between_digits = || {
            out.ends_with(|c: char| c.is_ascii_digit())
                && rest.starts_with(|c: char| c.is_ascii_digit())
        };
        match c {
            '\\' if rest.starts_with(|c| "_*[]<>#|-.+()!~{}$".contains(c)) => {}
            // Some locales group digits with these.
            '\u{202f}' | '\u{2009}' | '’' if between_digits() => {}
            '‘' | '’' => out.push('\''),
            '“' | '”' => out.push('"'),
            '\u{2010}'..='\u{2015}' | '−' => out.push('-'),
            '…' => out.push_str("..."),
            'µ' | 'μ' => out.push('u'),
            // A byte that is not UTF-8 is, in these pastes, Latin-1's non-breaking space.
            '`' | '\u{fffd}' => out.push(' '),
            _ if c.is_whitespace() => out.push(' '),
            _ if c.is_control() || is_invisible(c) => {}
            _ => out.push(c),
        }
    }
    out
}

/// The length of a terminal escape, tag or entity that starts `text`, and what it stands for.
fn markup(text: &str) -> Option<(usize, Option<char>)> {
    let bytes = text.as_bytes();
    let through = |last: fn(&u8) -> bool| bytes[2..].iter().take(256).position(last).map(|n| n + 3);
    match bytes {
        [0x1b, b'[', ..] => Some((through(|byte| (0x40..=0x7e).contains(byte))?, None)),
        [0x1b, b']', ..] => Some((through(|byte| matches!(byte, 0x07 | b'\\'))?, None)),
        [0x1b, b'(', b'B' | b'0', ..] => Some((3, None)),
        [b'&', ..] => ENTITIES
            .iter()
            .find(|(name, _)| text.starts_with(name))
            .map(|(name, c)| (name.len(), Some(*c))),
        [b'<', ..] => ["<pre>", "</pre>", "<code>", "</code>", "<br>", "<br/>", "<br />"]
            .iter()
            .find(|tag| text.starts_with(**tag))
            .map(|tag| (tag.len(), Some(' '))),
        _ => None,
    }
}
