//! Undoes what terminals, mail, Markdown and web pages do to a line.

use anstream::adapter::strip_str;
use html_escape::decode_html_entities;

use super::limits::NAME_MAX;

/// What web pages wrap a paste in. Other text in angle brackets is the tools' own, as in `<UP>`.
const TAGS: [&str; 7] = ["<pre>", "</pre>", "<code>", "</code>", "<br>", "<br/>", "<br />"];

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

/// Whether the line has a patch's `+`, which `clean` takes off.
pub fn is_added(line: &str) -> bool {
    line.contains('+')
        && strip_str(line).to_string().trim_start_matches(['>', ' ', '\\']).starts_with('+')
}

/// Blanks the `#` of a paste that is commented out as a whole. Offsets stay as they are.
pub fn uncomment(text: String) -> String {
    let commented = text.lines().all(|line| line.is_empty() || line.starts_with('#'));
    // Such a sysctl.conf sets nothing. Output that was commented out has its command above it.
    let is_conf = text.contains("net.")
        && !text.lines().any(|line| {
            let words = line.trim_start_matches(['#', ' ']);
            words.contains("$ ") || ["sysctl ", "grep "].iter().any(|name| words.starts_with(name))
        });
    if commented && !is_conf { text.replace("\n#", "\n ") } else { text }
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
    let line = TAGS.iter().fold(strip_str(line).to_string(), |line, tag| line.replace(tag, " "));
    let line = decode_html_entities(&line);
    let mut out = String::with_capacity(line.len());
    let mut rest = &*line;
    while let Some(c) = rest.chars().next() {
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
            '`' => out.push(' '),
            _ if c.is_whitespace() => out.push(' '),
            _ if c.is_control() || is_invisible(c) => {}
            _ => out.push(c),
        }
    }
    out
}
