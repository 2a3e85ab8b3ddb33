"""Makes one report of each kind with the built program, and opens reports in Chromium."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("RXSIM", ROOT / "target/release/rxsim")).resolve()
SHORT = "--set run.warmup=20ms --set run.duration=30ms --set run.replications=2"
HOST = "talk/devmem-2cpu-swgro"
FIXTURES = shlex.quote(str(ROOT / "tests/fixtures"))
COMMANDS = {
    "sweep": "sweep capacity",
    "sample": f"sweep {HOST} {SHORT} --vary nic.rx_ring=512..4096 --vary app.hold=0..2ms "
    "--sample sobol:128 --no-range",
    "gate": f"sweep 'my host.toml' {SHORT} --vary nic.gro=sw,hw --vary app.hold=1ms "
    "--vary nic.rx_ring,memory.size='1024,4096;32MiB,64MiB' --precision 1% "
    "--max-replications 5 --check 'throughput_gbps >= 110'",
    "broken": f"sweep hosts/gpu-400g {SHORT} --no-range --set traffic.pattern=paced "
    "--set app.hold=1ms --uncertain app.hold=1ms..4ms --vary host.cores=8,16 "
    "--vary traffic.offered=350G,500G --vary nic.rx_ring=64,1024 --vary memory.size=128MiB,512MiB",
    "servers": f"sweep servers/kv-cache {SHORT} --vary app.workers=2,8 --vary nic.rx_usecs=0,50",
    "diagnose": f"diagnose {FIXTURES}/diagnose/ring.txt",
    "measure": f"measure --from {FIXTURES}/measure.json",
    "point": f"sweep {HOST} {SHORT}",
    "run": f"run {HOST} --set app.hold=1ms --set nic.rx_ring=1024 --trace",
    "stall": f"run {HOST} --set app.hold=1ms --set memory.size=16MiB --set nic.rx_ring=2048",
    "server": "run servers/kv-cache --set app.workers=4 --set run.replications=2 --no-range",
    "plan": f"plan {HOST} --set app.hold=2ms --target 'throughput_gbps>=100' "
    "--minimize memory.size=32MiB..256MiB:x2",
    "compare": f"compare {HOST} talk/zcrx-2cpu-hwgro {SHORT}",
    "explain": f"explain {HOST} {SHORT}",
    "dragon": "reproduce hw-gro-dragon --set run.duration=50ms --set run.replications=2",
    "case": "reproduce producer-lock",
    "live": "reproduce live --set run.warmup=2ms --set run.duration=3ms",
    "corpus": "reproduce corpus --set run.warmup=2ms --set run.duration=3ms",
    "kernel": "reproduce kernel --set run.warmup=2ms --set run.duration=3ms",
}


def pytest_addoption(parser):
    parser.addoption("--report", action="append", help="check this page in place of the usual ones")


def pytest_generate_tests(metafunc):
    if "kind" in metafunc.fixturenames:
        metafunc.parametrize("kind", metafunc.config.getoption("report") or COMMANDS)


class Site:
    """A folder in which commands run as they would in a user's shell."""

    def __init__(self, folder):
        self.folder = folder
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        (folder / "my host.toml").write_text(f'extends = "{HOST}"\n')

    def shell(self, line):
        assert line.startswith("rxsim ")
        line = shlex.quote(str(PROGRAM)) + line.removeprefix("rxsim")
        done = subprocess.run(
            ["sh", "-c", line], cwd=self.folder, capture_output=True, text=True, check=False
        )
        assert done.returncode in (0, 1), done.stderr
        return done.stdout

    def report(self, kind):
        if kind not in COMMANDS:
            return Path(kind).resolve()
        if not (self.folder / kind).exists():
            self.shell(f"rxsim {COMMANDS[kind]} --out {kind}")
        return self.folder / kind / "report.html"


@pytest.fixture(scope="session")
def site():
    return Site(ROOT / "output" / "pages")


@pytest.fixture(scope="session")
def browser():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    program = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert program, "install Chromium, or name it in CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def visit(browser, site):
    """Opens a report offline. The test fails if the page logs or asks for anything."""
    contexts, trouble = [], []

    def visit(kind, width=1100, theme="light", view=""):
        address = site.report(kind).as_uri()
        context = browser.new_context(
            viewport={"width": width, "height": 844},
            color_scheme=theme,
            offline=True,
            permissions=["clipboard-read", "clipboard-write"],
        )
        contexts.append(context)
        page = context.new_page()
        page.set_default_timeout(10_000)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("request", lambda one: one.url.startswith(address) or trouble.append(one.url))
        page.goto(address + view)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not trouble
