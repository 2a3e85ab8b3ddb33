"""The installed module, against the installed program."""

import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pandas
import pytest
import rxsim

PROGRAM = Path(sys.executable).with_name("rxsim")
TEXT = """
extends = "talk/devmem-2cpu-swgro"
run = { warmup = "5ms", duration = "10ms", replications = 2 }
"""
PASTE = """
$ nstat
#kernel
TcpInSegs 900000 0.0
TcpExtListenOverflows 5000 0.0
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("host.toml").write_text(TEXT)


@pytest.fixture
def host():
    return rxsim.Scenario(Path("host.toml"))


def program(*arguments):
    return subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, check=False)


def printed(*arguments):
    return json.loads(program(*arguments, "--json").stdout)


def test_the_module_is_not_the_checkouts():
    assert "site-packages" in rxsim.__file__
    assert program("--version").stdout.split()[1] == rxsim.__version__


def test_each_answer_is_the_programs(host):
    assert dict(rxsim.predict(host)) == printed("run", "host.toml")
    target, sizes = "throughput_gbps>=100", "memory.size=8MiB..64MiB:x2"
    plan = printed("plan", "host.toml", "--target", target, "--minimize", sizes)
    assert plan["met"] and dict(rxsim.plan(host, target, sizes)) == plan
    assert rxsim.explain(host).changes == printed("explain", "host.toml")["changes"]
    comparison = rxsim.compare(host, host.set({"link.rate": "50Gbps"}))
    other = printed("compare", "host.toml", "--with", "link.rate=50Gbps")
    assert comparison["points"] == other["points"]
    assert comparison.change_pct() < -50


def test_the_manuals_example_runs():
    page = Path(os.environ["RXSIM_CHECKOUT"], "docs/python.md").read_text()
    example = page.split("```python")[1].split("```")[0]
    output = subprocess.check_output([sys.executable, "-c", example], text=True)
    assert "Gbit/s\nTrue {'memory.size'" in output


def test_nothing_is_written_until_it_is_saved(host):
    result = rxsim.predict(host, ranges=False)
    rxsim.sweep(host, ranges=False)
    assert os.listdir() == ["host.toml"]
    assert "Throughput" in result.save("kept").read_text()


def test_a_sweep_has_numbers_in_stated_units(host):
    vary = {"link.rate": ["10Gbps", "25Gbps"], "app.hold": "0us,1ms", "memory.size": [64 << 20]}
    table = rxsim.sweep(host, vary | {"nic.gro": ["sw"]}, ranges=False)
    assert list(table["link.rate"]) == [10, 10, 25, 25]
    assert list(table["app.hold"]) == [0, 1000] * 2
    assert set(table["memory.size"]) == {64 << 20} and set(table["nic.gro"]) == {"sw"}
    assert [table.attrs["units"][key] for key in vary] == ["Gbit/s", "us", "B"]
    assert list(table["throughput_gbps"] / table["link.rate"]) == pytest.approx([0.98] * 4, 0.02)


def test_a_sweep_has_the_cells_of_its_file_with_or_without_a_folder(host):
    vary = {"nic.rx_ring": [1024, 4096], "app.workers": [1, 4]}
    table = rxsim.sweep(host, vary)
    assert set(table["status"]) > {"invalid"} and table["throughput_gbps_low"].max() > 0
    assert table.equals(rxsim.sweep(host, vary, out="kept"))
    stored = pandas.read_csv("kept/results.csv")
    assert list(table.columns) == list(stored.columns)
    for name in table.columns:
        assert dict(table[name].dropna()) == pytest.approx(dict(stored[name].dropna())), name
    # A column's type does not depend on whether its figures happen to be whole.
    assert {str(table[name].dtype) for name in table.columns if "_ci95" in name} == {"float64"}
    table.loc[0, "throughput_gbps"] = 0


def test_a_fleet_is_gated_and_goes_on_from_its_folder():
    Path("1.toml").write_text(TEXT + 'link.rate = "25Gbps"')
    fleet, check = ["host.toml", "1.toml"], "throughput_gbps >= 50"
    table = rxsim.sweep(fleet, checks=check, ranges=False, out="all")
    assert list(table["host"]) == ["host", "1"] and not table.attrs["passed"]
    assert Path("all/report.html").exists()
    assert rxsim.sweep(fleet, baseline="all", ranges=False).attrs["passed"]


def test_other_tools_output_is_read_and_diagnosed():
    Path("paste.txt").write_text(PASTE)
    diagnosis = rxsim.diagnose(rxsim.read_text(PASTE))
    assert diagnosis.causes[0]["name"] == "listen_queue"
    assert rxsim.diagnose("paste.txt").causes == diagnosis.causes
    link = rxsim.read_text("2: eth0: <BROADCAST,UP> mtu 9000 qdisc mq state UP mode DEFAULT")
    assert link.scenario()["link.mtu"] == 9000


def test_an_error_has_the_programs_message(host):
    with pytest.raises(rxsim.RxsimError) as error:
        host.set({"nic.rx_rnig": 512})
    assert str(error.value) in program("run", "host.toml", "--set", "nic.rx_rnig=512").stderr
    for call in [
        lambda: rxsim.predict("absent.toml"),
        lambda: rxsim.predict(host, jobs=0),
        lambda: host.set({"nic.count": 65}),
        lambda: host.set({"app.hold": 5}),
        lambda: rxsim.sweep(host, {"nic.rx_ring": []}),
        lambda: rxsim.sweep([]),
        lambda: rxsim.plan(host),
        lambda: rxsim.compare(host),
        lambda: rxsim.read_text("nothing that a tool prints"),
    ]:
        with pytest.raises(rxsim.RxsimError):
            call()


def test_a_scenario_never_changes_and_goes_to_other_processes(host):
    other = host.set({"app.rearm": False, "app.placement": [1, 2], "link.mtu": 9000})
    assert (host["link.mtu"], other["link.mtu"], other["app.rearm"]) == (4148, 9000, False)
    assert pickle.loads(pickle.dumps(other)).to_toml() == other.to_toml()


def test_jupyter_gets_tables_in_which_a_name_stays_text():
    named = rxsim.Scenario.from_toml('name = "<script>x</script>"' + TEXT)
    html = rxsim.compare(named, named.set({"nic.gro": "hw"}), ranges=False)._repr_html_()
    assert "<table" in html and "<script" not in html


def test_other_threads_run_progress_is_shown_and_ctrl_c_stops_a_call(host):
    endless, reports = host.set({"run.duration": "100s", "run.replications": 100}), []

    def interrupt():
        while not reports:
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        rxsim.sweep(endless, {"nic.gro": "sw,hw"}, progress=lambda *counts: reports.append(counts))
    assert reports[0] == (0, 2)
    assert rxsim.predict(host, ranges=False).throughput_gbps > 50
