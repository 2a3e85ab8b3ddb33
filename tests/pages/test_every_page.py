"""What holds for every kind of page."""

import pytest

# The elements that are cut off or scroll sideways, and the smallest text on the screen.
MEASURE = """() => {
  for (const part of document.querySelectorAll("details")) part.open = true;
  const shown = [...document.querySelectorAll("html, main *")].filter((one) => one.checkVisibility());
  const scrolls = (one) => one.matches("html, div, pre") && one.scrollWidth > one.clientWidth + 1;
  const isCut = (text) => {
    const [own, frame] = [text, text.ownerSVGElement].map((one) => one.getBoundingClientRect());
    return own.left < frame.left - 1 || own.right > frame.right + 1;
  };
  const texts = shown.filter((one) => one.matches("text"));
  const size = (text) => {
    const { a, b } = text.getScreenCTM();
    return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
  };
  return {
    cut: [...shown.filter(scrolls), ...texts.filter(isCut)].map((one) => one.textContent.slice(0, 80)),
    smallest: Math.min(...texts.map(size)),
  };
}"""
# Each text's colour with the first opaque colour behind it.
COLOURS = """() => {
  const behind = (one) => {
    const colour = getComputedStyle(one).backgroundColor;
    return colour.startsWith("rgb(") ? colour : behind(one.parentElement);
  };
  const texts = document.querySelectorAll("main :is(h1, p, a, td, th, pre, button, select, dt)");
  const pair = (one) => [getComputedStyle(one).color, behind(one)].join(";");
  return [...new Set([...texts].map(pair))];
}"""


def luminance(colour):
    channels = [int(part) / 255 for part in colour.removeprefix("rgb(").rstrip(")").split(",")]
    linear = [one / 12.92 if one <= 0.04045 else ((one + 0.055) / 1.055) ** 2.4 for one in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def test_it_opens_with_the_answer_its_certainty_and_the_next_step(visit, kind):
    page = visit(kind)
    for part, words_min in [(".headline", 1), (".certainty", 8), (".next", 4)]:
        line = page.locator(f".answer {part}").first
        assert words_min <= len(line.inner_text().split()) <= 70
        assert line.bounding_box()["y"] < 600
    assert page.locator("footer").count() == 1


def test_on_a_phone_nothing_is_cut_off_or_too_small(visit, kind):
    found = visit(kind, width=390).evaluate(MEASURE)
    assert found["cut"] == []
    assert found["smallest"] >= 10


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_text_stands_out_in_both_themes(visit, kind, theme):
    for pair in visit(kind, theme=theme).evaluate(COLOURS):
        text, behind = (luminance(colour) + 0.05 for colour in pair.split(";"))
        assert (text / behind if theme == "dark" else behind / text) >= 4.5, pair


def test_the_keyboard_reaches_each_command_and_copies_it(visit, kind):
    page = visit(kind)
    commands = page.locator(".command pre").all_text_contents()
    assert 0 < len(commands) == page.locator("pre").count()
    copied = []
    for _ in range(80):
        page.keyboard.press("Tab")
        if page.locator(".command button:focus").count():
            page.keyboard.press("Enter")
            page.locator("button:focus", has_text="Copied").wait_for()
            copied.append(page.evaluate("navigator.clipboard.readText()"))
        if len(copied) == len(commands):
            break
    assert copied == commands
