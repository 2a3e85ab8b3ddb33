//! Bytes to cleaned lines, one at a time.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytes;

use super::clean::{clean, is_added};
use super::diff::Unfolder;
use super::limits::{FILE_MAX, LINE_MAX};
use super::rewrap::LineEnd;
use crate::error::{Error, Result};

/// The first bytes of files that people pass by mistake, and what to do about each.
const SIGNATURES: &[(&[u8], &str)] = &[
    (b"PERFILE2", PERF_DATA),
    (b"2ELIFREP", PERF_DATA),
    (b"\x17\x08Dtracing", "a trace.dat file; import the text from `trace-cmd report -i FILE`"),
    (b"\x1f\x8b", "compressed; run `zcat FILE | rxsim import -`"),
    (b"\xfd7zXZ", "compressed; run `xzcat FILE | rxsim import -`"),
    (b"\x28\xb5\x2f\xfd", "compressed; run `zstdcat FILE | rxsim import -`"),
    (b"\x89PNG", PICTURE),
    (b"\xff\xd8\xff", PICTURE),
];
const PERF_DATA: &str =
    "a perf.data file; run `perf report -i FILE --stdio --header -g none | rxsim import -`";
const PICTURE: &str = "a picture; copy the text from the terminal";

/// One input, decoded from UTF-8 or from UTF-16 with a byte-order mark.
pub struct Lines<'a> {
    name: &'a str,
    reader: Box<dyn BufRead + 'a>,
    raw: Vec<u8>,
    bytes: u64,
    number: u64,
    diff: Unfolder,
}

pub fn too_large(name: &str) -> Error {
    Error::new(format!(
        "{name} is larger than the limit of {FILE_MAX}; `perf report -g none` leaves out call graphs"
    ))
}

impl<'a> Lines<'a> {
    pub fn new(name: &'a str, mut reader: impl Read + 'a) -> Result<Self> {
        let mut head = Vec::new();
        reader
            .by_ref()
            .take(16)
            .read_to_end(&mut head)
            .map_err(|cause| unreadable(name, &cause))?;
        if let Some((_, advice)) = SIGNATURES.iter().find(|(start, _)| head.starts_with(start)) {
            return Err(Error::new(format!("{name} is {advice}")));
        }
        let decoded = DecodeReaderBytes::new(io::Cursor::new(head).chain(reader));
        let reader = Box::new(BufReader::with_capacity(1 << 16, decoded));
        Ok(Self { name, reader, raw: Vec::new(), bytes: 0, number: 0, diff: Unfolder::default() })
    }

    /// Appends the next line to `text`, cleaned and with its newline. False at the end.
    pub fn append(&mut self, text: &mut String) -> Result<bool> {
        if !self.read_raw()? {
            self.diff.flush(text);
            return Ok(false);
        }
        let (start, raw) = (text.len(), String::from_utf8_lossy(&self.raw));
        clean(&raw, text);
        text.push('\n');
        self.diff.filter(text, start, is_added(&raw), self.name)?;
        Ok(true)
    }

    pub fn has_diff(&self) -> bool {
        self.diff.has_seen_diff
    }

    /// How wide the line just appended to `text` was before it was cleaned.
    pub fn last_end(&self, text: &str) -> LineEnd {
        LineEnd::new(&String::from_utf8_lossy(&self.raw), text.len() - 1)
    }

    /// Reads up to LF, CR or CRLF, and never more than the limit allows.
    fn read_raw(&mut self) -> Result<bool> {
        let name = self.name;
        self.raw.clear();
        self.number += 1;
        loop {
            let chunk = self.reader.fill_buf().map_err(|cause| unreadable(name, &cause))?;
            if chunk.is_empty() {
                return Ok(!self.raw.is_empty());
            }
            let end = chunk.iter().position(|byte| matches!(byte, b'\n' | b'\r' | 0));
            let ending = end.map(|end| chunk[end]);
            self.raw.extend_from_slice(&chunk[..end.unwrap_or(chunk.len())]);
            let used = end.map_or(chunk.len(), |end| end + 1);
            self.reader.consume(used);
            self.bytes += used as u64;
            if ending == Some(0) {
                return Err(Error::new(format!(
                    "{name} is binary, or UTF-16 with no byte-order mark; import reads the text \
                     that tools print, as from `perf report --stdio` or `ethtool -S`"
                )));
            }
            if self.raw.len() as u64 > LINE_MAX.0 {
                let line = self.number;
                return Err(Error::new(format!(
                    "line {line} of {name} is longer than the limit of {LINE_MAX}"
                )));
            }
            if self.bytes > FILE_MAX.0 {
                return Err(too_large(name));
            }
            if ending == Some(b'\r') && self.reader.fill_buf().is_ok_and(|r| r.starts_with(b"\n")) {
                self.reader.consume(1);
            }
            if ending.is_some() {
                return Ok(true);
            }
        }
    }
}

fn unreadable(name: &str, cause: &io::Error) -> Error {
    Error::new(format!("cannot read {name}: {cause}"))
}
