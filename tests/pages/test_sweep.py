"""Changes the controls of a sweep's page, and holds what it shows against results.csv."""

import csv
import json

import pytest
from conftest import COMMANDS

MIB = 2**20
KEYS = ["nic.rx_ring", "memory.size", "app.release_batch"]
TABLE = """() => [...document.querySelectorAll("#points tbody tr[aria-current]")].map((row) =>
  Object.fromEntries([...row.cells].map((cell) => [cell.dataset.label, cell.textContent])))"""


def results(site, kind="sweep"):
    with site.report(kind).with_name("results.csv").open() as file:
        return list(csv.DictReader(file))


def place(row):
    """The same for a row of the file and one of the page."""
    texts = [row[key] for key in KEYS]
    return tuple(int(text.removesuffix("MiB")) * (MIB if "MiB" in text else 1) for text in texts)


def label(row):
    ring, memory, batch = place(row)
    return f"nic.rx_ring={ring} memory.size={memory // MIB}MiB app.release_batch={batch}"


def pick(page, name, value):
    page.locator(f"[id='pick-{name}']").select_option(value)


def end(row, side, metric="throughput_gbps"):
    return float(row[metric]) + side * float(row[f"{metric}_ci95"])


def meeting(rows, target):
    """The points at which the whole interval meets it."""
    return [row for row in rows if row["status"] == "ok" and max(end(row, -1), 0) >= target]


def by_memory(row):
    ring, memory, batch = place(row)
    return memory, ring, batch


def test_every_row_is_that_of_the_file(visit, site):
    shown = {place(row): row for row in visit("sweep").evaluate(TABLE)}
    rows = results(site)
    assert len(shown) == len(rows) == 60
    assert {row["status"] for row in rows} == {"ok", "stalled"}
    for row in rows:
        own = shown[place(row)]
        limits = [row["bottleneck"], row["second_bottleneck"]]
        assert own["bottleneck"] == " + ".join(filter(None, limits))
        if row["status"] == "stalled":
            assert own["throughput_gbps"] == "stalls"
            continue
        mean = float(own["throughput_gbps"].split()[0])
        assert mean == pytest.approx(float(row["throughput_gbps"]), rel=1e-3)
        low, _, high, *cliff = own["likely"].replace("a stall", "0").split()
        ends = [float(row[f"throughput_gbps_{end}"]) for end in ["low", "high"]]
        assert [float(low), float(high)] == pytest.approx(ends, rel=6e-3)
        assert bool(cliff) == (row["cliff"] == "true")


@pytest.mark.parametrize("target", [30, 75, 100, 110])
def test_a_target_marks_its_points_and_the_cheapest(visit, site, target):
    page = visit("sweep")
    page.locator("#pick-target").press_sequentially(str(target))
    met = meeting(results(site), target)
    rows = page.evaluate(TABLE)
    assert {place(row) for row in rows if row["target"][0] in "✓★"} == set(map(place, met))
    safe = [row for row in met if float(row["throughput_gbps_low"]) >= target]
    sure = [row for row in rows if row["target"] in ("✓ meets", "★ cheapest")]
    assert set(map(place, sure)) == set(map(place, safe))

    cheapest = min(met, key=by_memory)
    assert [place(row) for row in rows if "★" in row["target"]] == [place(cheapest)]
    assert page.locator("#verdict").inner_text().startswith(f"{len(met)} of 60 points meet it")
    named = [cheapest] + ([min(safe, key=by_memory)] if safe else [])
    links = page.locator("#verdict button").all_text_contents()
    assert links == list(dict.fromkeys(map(label, named)))

    pick(page, "by", "nic.rx_ring")
    assert page.locator("#point h3").inner_text() == label(min(met, key=place))


def test_another_metric_is_a_bound_from_above_in_its_own_unit(visit, site):
    page = visit("sweep")
    pick(page, "metric", "memory.peak_bytes")
    page.fill("#pick-target", "20 MiB")
    pick(page, "only", "meet")
    ran = meeting(results(site), 0)
    small = {place(row) for row in ran if end(row, 1, "memory.peak_bytes") <= 20 * MIB}
    assert 0 < len(small) < len(ran)
    assert set(map(place, page.evaluate(TABLE))) == small


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("1,100", "is no value"),
        ("14GB/s", "is no value"),
        ("<b>", "“<b>”"),
        ("500", "None of the 60"),
    ],
)
def test_a_target_that_nothing_meets_says_why(visit, text, verdict):
    page = visit("sweep")
    page.fill("#pick-target", text)
    assert verdict in page.locator("#verdict").inner_text()
    assert page.locator("#points tr.meets").count() == 0


def test_it_sorts_and_filters_by_keyboard_and_the_url_keeps_the_view(visit, site):
    page = visit("sweep", width=390)
    page.fill("#pick-target", "60")
    page.locator("[id='pick-app.release_batch']").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    pick(page, "limit", "rx_ring")
    page.locator("#sort-throughput_gbps").focus()
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    page.locator("nav a").last.click()

    rows = [row for row in results(site) if row["app.release_batch"] == "128"]
    rows = [row for row in rows if "rx_ring" in (row["bottleneck"], row["second_bottleneck"])]
    rows.sort(key=lambda row: -float(row["throughput_gbps"]))
    assert len(rows) > 3
    assert list(map(place, page.evaluate(TABLE))) == list(map(place, rows))

    again = visit("sweep", view="#" + page.url.partition("#")[2])
    assert again.evaluate(TABLE) == page.evaluate(TABLE)
    assert again.input_value("#pick-target") == "60"


def test_a_url_that_names_nothing_gives_the_plain_view(visit):
    view = "#metric=x&sort=-y&point=999&only=constructor&nic.rx_ring=7&limit=z&x=1&by=2&rows=no"
    assert visit("sweep", view=view).evaluate(TABLE) == visit("sweep").evaluate(TABLE)


def test_a_miss_leads_to_its_limit_and_its_remedy(visit):
    page = visit("sweep", view="#target=110&nic.rx_ring=1024&memory.size=64MiB")
    page.locator("#points tbody button").first.click()
    assert "twice the ring gives" in page.locator("#point-limit").inner_text()
    assert page.locator("#point-remedy").inner_text().endswith(": nic.rx_ring=2048.")


def test_the_chart_has_a_cross_for_each_stall_and_a_click_opens_a_point(visit, site):
    page = visit("sweep", view="#point=1&x=memory.size&each=nic.rx_ring")
    rows = [row for row in results(site) if row["app.release_batch"] == "1"]

    def marks(kind):
        paths = page.locator(f"#chart > svg .{kind}").all()
        return sum(path.get_attribute("d").count("M") for path in paths)

    assert marks("stall") == sum(row["status"] == "stalled" for row in rows) > 0
    assert marks("range") == marks("solid") == len(meeting(rows, 0))
    page.locator("#chart > svg").click(position={"x": 90, "y": 310})
    assert "stall" in page.locator("#point-limit").inner_text()


@pytest.mark.parametrize(
    ("name", "point"), [("sweep", 20), ("gate", 1), ("gate", 4), ("sample", 77)]
)
def test_a_points_command_gives_its_row_again(visit, site, name, point):
    command = visit(name, view=f"#point={point}").locator("#point pre").inner_text()
    again = json.loads(site.shell(f"{command} --json"))
    row = results(site, name)[point - 1]
    assert again["metrics"]["throughput_gbps"] == float(row["throughput_gbps"])
    assert again["bottleneck"] == row["bottleneck"]


def test_a_large_sample_shows_more_on_request(visit, site):
    page = visit("sample")
    assert len(page.evaluate(TABLE)) == 100
    page.click("#more")
    assert len(page.evaluate(TABLE)) == len(results(site, "sample")) > 100


def test_a_point_within_its_noise_is_undecided(visit, site):
    page = visit("sample", view="#target=100&rows=200")
    shown = sum(row["target"] == "undecided" for row in page.evaluate(TABLE))
    ran = meeting(results(site, "sample"), 0)
    assert 0 < shown == sum(end(row, -1) < 100 <= end(row, 1) for row in ran) < len(ran)


@pytest.mark.parametrize(
    ("view", "check"),
    [
        ("metric=throughput_gbps&target=300", "throughput_gbps>=300"),
        ("metric=drops.no_buffer&target=0", "drops.no_buffer<=0"),
        ("metric=latency.p99_us&target=1s", "latency.p99_us<=1s"),
    ],
)
def test_the_page_and_a_check_agree_on_broken_hosts(visit, site, view, check):
    page = visit("broken", view=f"#{view}&only=meet")
    line = f"rxsim {COMMANDS['broken']} --check '{check}' --out judged --json"
    [tally] = json.loads(site.shell(line))["checks"]
    assert 0 < tally["covered"] - tally["missed"] == len(page.evaluate(TABLE)) < 8


@pytest.mark.parametrize(
    ("metric", "read", "texts"),
    [
        ("throughput_gbps", "at least 110 Gbit/s", ["110 Gbps", "110G", ">=110", "110000 Mbit/s"]),
        ("throughput_gbps", "at most 50 Gbit/s", ["< 50"]),
        ("latency.p99_us", "at most 150 us", ["150 µs", "<150", "0.15ms", "150usec"]),
        ("memory.peak_bytes", "at most 20 MiB", ["20", "20M", "20480 KiB"]),
        ("drops.no_buffer", "at most 2,000 1/s", ["2k", "2000/s"]),
    ],
)
def test_a_target_is_taken_as_on_the_command_line(visit, metric, read, texts):
    page = visit("sweep", view=f"#metric={metric}")
    for text in texts:
        page.fill("#pick-target", text)
        assert f"({read})" in page.locator("#verdict").inner_text(), text


def test_a_point_that_can_stall_is_marked(visit, site):
    rows = [row for row in results(site) if row["status"] == "ok"]
    risky = {place(row) for row in rows if float(row["throughput_gbps_low"]) == 0}
    shown = visit("sweep", view="#metric=cpu.total_pct&target=1000").evaluate(TABLE)
    assert risky == {place(row) for row in shown if "may stall" in row["target"]} != set()


def test_a_wide_range_leaves_the_points_readable(visit):
    page = visit("servers", view="#target=500")
    assert page.input_value("#pick-metric") == "latency.p99_us"
    goal = page.locator("#chart > svg .goal").bounding_box()["y"]
    chart = page.locator("#chart > svg").bounding_box()["y"]
    assert goal - chart < 250


def test_the_place_the_target_and_the_panel_follow(visit):
    page = visit("sweep", view="#target=110")
    link = page.locator("#points tbody button").nth(40)
    link.focus()
    before = link.bounding_box()["y"]
    page.keyboard.press("Enter")
    assert page.locator(":focus").bounding_box()["y"] == pytest.approx(before, abs=2)
    assert 0 < page.locator("#point").bounding_box()["y"] - before < 100

    ring = page.locator("#point h3").inner_text().split()[0].partition("=")[2]
    other = "512" if ring != "512" else "1024"
    pick(page, "nic.rx_ring", other)
    assert f"nic.rx_ring={other} " in page.locator("#point h3").inner_text()
    pick(page, "y", "cpu.total_pct")
    assert "cpu.total_pct" in page.locator("#point-charted").inner_text()

    page.locator("#pick-metric").focus()
    page.keyboard.press("ArrowDown")
    assert page.input_value("#pick-target") == ""
    page.keyboard.press("ArrowUp")
    assert page.input_value("#pick-target") == "110"
