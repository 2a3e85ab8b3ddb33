//! A counter of loss in no tool's own form, such as `rx_dropped=5` or a file under `statistics/`.

use super::prompt::interface_name;
use super::{Format, Reader};
use crate::import::cursor::Cursor;
use crate::import::facts::{Command, Owner};
use crate::import::limits::NAME_MAX;
use crate::import::names::tells_of_loss;
use crate::import::number::integer;
use crate::import::sheet::Sheet;

#[derive(Default)]
pub struct Named {
    open: Option<usize>,
}

impl Reader for Named {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        let word = at.take_if(|word| word.contains('_') && word.len() <= NAME_MAX)?;
        let is_mark = |c: char| "\"',{}();".contains(c);
        let (name, value) = word.split_once([':', '=']).unwrap_or((word, ""));
        let name = name.trim_matches(is_mark);
        let file =
            name.strip_prefix("/sys/class/net/").and_then(|it| it.split_once("/statistics/"));
        let (owner, name) = match file {
            Some((interface, name)) => {
                ((Owner::new(Command::IpLink, interface_name(interface)), "sysfs"), name)
            }
            None => ((Owner::new(Command::Statistics, None), "by its name"), name),
        };
        let is_plain =
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
        let has_way = name.contains("rx") || name.contains("tx");
        (file.is_some() || is_plain && has_way && tells_of_loss(name)).then_some(())?;
        let number = |word: &str| integer(word.trim_matches(is_mark));
        at.take_if(|word| value.is_empty() && word == "=");
        let value = if value.is_empty() { at.take(number)? } else { number(value)? };
        self.open = self.open.filter(|_| sheet.is_active(Format::Named));
        sheet.tally(&mut self.open, owner, name.to_owned(), value);
        Some(())
    }
}
