//! The mark between the cells of a table, which depends on the locale as numerals do.

/// The one of `marks` that most lines use. Of two that a line has equally often, the later wins.
pub fn separator<'a>(lines: impl IntoIterator<Item = &'a str>, marks: &[u8]) -> u8 {
    let votes: Vec<u8> =
        lines.into_iter().filter_map(|line| vote(line.as_bytes(), marks)).collect();
    let support =
        |one: &u8| (votes.iter().filter(|vote| *vote == one).count(), votes.last() == Some(one));
    votes.last().and(marks.iter().copied().max_by_key(support)).unwrap_or(b',')
}

fn vote(line: &[u8], marks: &[u8]) -> Option<u8> {
    // Beside another mark, a comma between digits is part of a number.
    let in_numbers =
        line.windows(3).filter(|three| matches!(three, [b'0'..=b'9', b',', b'0'..=b'9']));
    let in_numbers = in_numbers.count();
    let count = |mark: &u8| {
        line.iter().filter(|byte| *byte == mark).count()
            - if *mark == b',' { in_numbers } else { 0 }
    };
    marks.iter().copied().filter(|mark| line.contains(mark)).max_by_key(count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimal_commas_and_remarks_do_not_decide() {
        let of = |text: &str| char::from(separator(text.lines(), b",\t;"));
        assert_eq!(
            ["1,5;2,5", "[1, 100);5", "1,5\t2", "64,10", "64"].map(of),
            [';', ';', '\t', ',', ',']
        );
        assert_eq!(["a,b,c,notes; mine", "1,2\n3,4; or so\n5,6"].map(of), [','; 2]);
    }
}
