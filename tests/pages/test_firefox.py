"""The same pages in Firefox, which Playwright cannot drive in a distribution's build."""

import shutil

import pytest
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from test_every_page import MEASURE
from test_sweep import TABLE


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "install Firefox"
    folder = tmp_path_factory.mktemp("firefox")
    driver = Marionette(
        bin=program, headless=True, port=0, workspace=str(folder), gecko_log=str(folder / "log")
    )
    driver.start_session()
    # Its windows are no narrower.
    driver.set_window_rect(width=500, height=900)
    yield driver
    driver.quit(in_app=False)


def evaluate(firefox, function):
    return firefox.execute_script(f"return ({function})()", sandbox=None)


def test_nothing_is_cut_off(firefox, site, kind):
    firefox.navigate(site.report(kind).as_uri())
    assert firefox.find_element("css selector", ".headline").text
    assert evaluate(firefox, f"() => ({MEASURE})().cut") == []


def test_a_sweep_answers_as_in_chromium(firefox, site, visit):
    firefox.navigate(site.report("sweep").as_uri())
    firefox.find_element("id", "pick-target").send_keys("100 Gbps")
    firefox.find_element("id", "pick-nic.rx_ring").send_keys(Keys.ARROW_DOWN * 4)
    firefox.find_elements("css selector", "#points tbody button")[2].send_keys(Keys.ENTER)
    view = "#" + firefox.get_url().partition("#")[2]
    assert all(part in view for part in ["target=100", "nic.rx_ring=", "point="])
    page = visit("sweep", view=view)
    assert evaluate(firefox, TABLE) == page.evaluate(TABLE)
    heading = firefox.find_element("css selector", "#point h3").text
    assert heading == page.locator("#point h3").inner_text()
