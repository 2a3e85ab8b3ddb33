"""What the pages of a run, a plan and the dragon say."""

import json

import pytest


@pytest.mark.parametrize("name", ["run", "stall", "server", "compare", "explain", "gate", "point"])
def test_the_next_step_runs(visit, site, name):
    *first, command = visit(name).locator(".answer pre").inner_text().splitlines()
    assert first in ([], ["sudo rxsim measure --out measured.toml"])
    short = "" if "run.duration" in command else " --set run.duration=20ms --set run.warmup=20ms"
    assert json.loads(site.shell(f"{command}{short} --json"))["version"] == 1


@pytest.mark.parametrize("width", [390, 1100])
def test_the_path_shows_where_pages_wait_and_packets_are_lost(visit, site, width):
    texts = visit("run", width).locator("figure svg:visible").first.locator("text")
    texts = [text.strip() for text in texts.all_text_contents()]
    metrics = json.loads(site.report("run").with_name("result.json").read_text())["metrics"]
    for place in ["posted", "queued", "held", "idle"]:
        size, unit, _ = next(text for text in texts if text.endswith(f"iB {place}")).split()
        pages = float(size) * {"KiB": 1, "MiB": 1024}[unit] / 4
        assert pages == pytest.approx(metrics[f"pages.{place}"], rel=0.05)
    (loss,) = [text.split()[1] for text in texts if text.startswith("✕")]
    assert float(loss.replace("k", "e3")) == pytest.approx(metrics["drops.no_buffer"], rel=0.01)


def test_a_plans_commands_say_how_to_get_its_buffer(visit, site):
    plan = json.loads(site.report("plan").with_name("plan.json").read_text())
    commands = visit("plan").locator(".answer pre").inner_text()
    assert commands.splitlines() == plan["commands"]
    assert (
        f"UDMABUF_CREATE on /dev/udmabuf with size = {plan['settings']['memory.size']}" in commands
    )


def test_the_dragon_opens_with_its_cause_and_its_cure(visit):
    answer = visit("dragon").locator(".answer").inner_text()
    assert "slower because" in answer
    assert "zcrx" in answer


def test_on_a_phone_a_settings_value_stays_whole(visit):
    lines = """() => {
      for (const part of document.querySelectorAll("details")) part.open = true;
      return [...document.querySelectorAll("td[data-label=Value]")]
        .filter((cell) => /^[\\d.]+[a-zA-Z]*$/.test(cell.textContent))
        .map((cell) => {
          const range = document.createRange();
          range.selectNodeContents(cell);
          return range.getClientRects().length;
        });
    }"""
    assert set(visit("run", width=390).evaluate(lines)) == {1}
