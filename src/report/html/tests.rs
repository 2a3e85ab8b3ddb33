use super::*;

use crate::report::plot::Bars;

fn blank() -> Page {
    Page::new("", "", Next::default())
}

fn titled(title: &str) -> Bars {
    Bars { title: title.to_owned(), ..Bars::default() }
}

const HOSTILE: &str = "</script><img src=x>\"&\x1b";

#[test]
fn text_cannot_become_markup() {
    let mut grid = Grid::new([HOSTILE]);
    grid.row([HOSTILE]);
    let texts = [HOSTILE.to_owned(), format!("`{HOSTILE}`")];
    let mut page =
        Page::new(HOSTILE, HOSTILE, Next { text: HOSTILE.to_owned(), commands: texts.to_vec() });
    page.subtitle(HOSTILE)
        .headline(HOSTILE)
        .detail(HOSTILE)
        .labelled(HOSTILE, HOSTILE)
        .figures(&[(HOSTILE, HOSTILE.to_owned())]);
    page.warnings(&texts).section(HOSTILE).section(HOSTILE).section(HOSTILE).heading(HOSTILE);
    page.paragraph(HOSTILE).note(HOSTILE).list(&texts).commands(&texts);
    page.plot(HOSTILE, titled(HOSTILE), HOSTILE).folded(HOSTILE, |page| {
        page.table(&grid);
    });
    let html = page.render().unwrap();
    assert!(html.contains("&lt;img src=x&gt;"));
    assert!(!html.contains("<img") && !html.contains('\x1b'));
    assert_eq!(html.matches("</script").count(), 1, "only the copy button's script ends");
}

#[test]
fn embedded_data_reads_back_and_cannot_end_its_element() {
    let value = serde_json::json!({ HOSTILE: ["<!--", HOSTILE] });
    let html = blank().data("points", &value).render().unwrap();
    let (_, rest) = html.split_once("id=\"points\">").unwrap();
    let (json, _) = rest.split_once('<').unwrap();
    assert_eq!(serde_json::from_str::<serde_json::Value>(json).unwrap(), value);
}

#[test]
fn the_answer_comes_first() {
    let html = blank().paragraph("the detail").headline("the result").render().unwrap();
    assert!(html.find("the result").unwrap() < html.find("the detail").unwrap());
}

#[test]
fn plots_are_saved_beside_the_page_under_safe_and_distinct_names() {
    let folder = tempfile::tempdir().unwrap();
    let mut page = blank();
    page.plot("../a", titled("one"), "").plot("../a", titled("two"), "");
    page.save(&Out::open(folder.path(), false, &[]).unwrap()).unwrap();
    let mut names: Vec<_> =
        folder.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(
        names,
        ["---a-2.png", "---a-2.svg", "---a.png", "---a.svg", ".rxsim.sha256", "report.html"]
    );
}
