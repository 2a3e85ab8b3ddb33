"""All of the bench that needs no kernel, against the real rxsim program."""

import csv
import subprocess
import tempfile
import unittest
from pathlib import Path

from kernelbench import ROOT, SCENARIOS, BenchError, config, cpu, design, geometry, guest, keys
from kernelbench.commands_command import faults_in
from kernelbench.figures import PLACES, RATES, Measurement
from kernelbench.readback import of_key
from kernelbench.rxsim import Rxsim
from kernelbench.source import debian_mirror, patch

RXSIM = Rxsim(None)


def bench(*settings):
    return RXSIM.resolve("bench/unlimited", settings)


class Keys(unittest.TestCase):
    def test_each_key_has_a_rule(self):
        known = {key for key in RXSIM.defaults if not key.startswith("costs.")}
        self.assertEqual(known, set(keys.RULES))

    def test_what_cannot_be_honoured_is_refused_by_name(self):
        for setting in [
            "host.numa_nodes=2",
            "host.memory_bandwidth=100Gbps",
            "link.ip=ipv6",
            "traffic.flows=17",
            "kernel.version=6.14",
            "kernel.threaded_napi=true",
            "app.api=zcrx",
            "costs.put_cmsg.cycles=1",
        ]:
            with self.subTest(setting), self.assertRaisesRegex(BenchError, setting):
                keys.check(bench(setting), RXSIM.defaults)

    def test_a_refusal_comes_before_any_build(self):
        with tempfile.TemporaryDirectory() as cache:
            command = [ROOT / "run", "capacity", "--kernel=6.12", f"--cache={cache}"]
            done = subprocess.run(command, check=False, capture_output=True, text=True, timeout=60)
            self.assertEqual((done.returncode, list(Path(cache).iterdir())), (2, []))
        self.assertIn("--cpu unlimited", done.stderr)

    def test_either_cpu_makes_the_main_sweep_run(self):
        for mode in cpu.MODES:
            given = ["kernel.version=6.12"]
            overlay = cpu.overlay(RXSIM, mode, RXSIM.resolve("capacity", given))
            keys.check(RXSIM.resolve("capacity", given + overlay), RXSIM.defaults)


class Commands(unittest.TestCase):
    def test_a_failed_command_and_a_setting_that_is_not_the_current_one_are_faults(self):
        readings = of_key(bench("nic.rx_ring=1024"), "nic.rx_ring")
        rings = ["READ ethtool -g $DEV", "Pre-set maximums:", "RX: 1024", "Current settings:"]
        self.assertEqual(faults_in([*rings, "RX: 1024"], readings), [])
        self.assertEqual(len(faults_in([*rings, "RX: 512"], readings)), 1)
        self.assertEqual(faults_in(["FAILED ip", *rings, "RX: 1024"], readings), ["FAILED ip"])


class Parameters(unittest.TestCase):
    def test_rings_take_the_memory_that_rxsim_gives_them(self):
        brief = ["traffic.pattern=paced", "traffic.offered=1Mbps", "run.duration=10ms"]
        for driver in ("idpf", "mlx5", "bnxt", "gve"):
            for mtu in (1500, 9000):
                settings = [f"nic.driver={driver}", f"link.mtu={mtu}", *brief]
                ring = geometry.ring(bench(*settings))
                posted = RXSIM.predict("bench/unlimited", settings).metrics["pages.posted"]
                with self.subTest(settings):
                    self.assertAlmostEqual(ring.pages + ring.spare_pages, posted, delta=2)

    def test_costs_become_picoseconds(self):
        parameters = config.parameters(RXSIM.resolve("bench/paid", []), seed=1)
        self.assertEqual((parameters["packet_ps"], parameters["chunk_ps"]), (234048, 8043))

    def test_the_driver_knows_each_parameter(self):
        abi = (ROOT / "driver/abi.h").read_text()
        for name in config.parameters(bench(), seed=1):
            self.assertIn(f"X({name})", abi)


class Results(unittest.TestCase):
    def test_a_run_that_was_cut_or_warned_is_an_error(self):
        whole = "result bytes 5\nresult stalled 0\n"
        self.assertEqual(guest.parse_results(whole, ""), {"bytes": 5, "stalled": 0})
        for output, log in [("result bytes 5\n", ""), (whole, "WARNING: CPU: 0")]:
            with self.assertRaises(BenchError):
                guest.parse_results(output, log)

    def test_figures_are_means_for_a_second(self):
        names = [*RATES, *(f"space_{place}" for place in PLACES), "rcvbuf", "flows_silent"]
        names += ["packets", "bare_acks", "skbs", "latency_p50_ns", "latency_p99_ns"]
        names += ["space_peak", "steps", "steps_timed_out"]
        run = dict.fromkeys(names, 8192) | {"came_up": 1, "drops_with_warmup": 0}
        runs = [run | {"bytes": 10**9, "stalled": 0}, run | {"bytes": 0, "stalled": 1}]
        figures = Measurement(runs, seconds=0.5).figures()
        shown = ["gbps", "gbps_max", "runs_stalled", "drops_per_s", "pages_held"]
        self.assertEqual([figures[name] for name in shown], [8, 16, 1, 16384, 2])


class Source(unittest.TestCase):
    def test_the_main_archive_is_picked(self):
        uris = ["http://mirror.test/debian-security/", "http://mirror.test/debian/"]
        self.assertEqual(debian_mirror(uris), uris[1])
        with self.assertRaisesRegex(BenchError, "--source"):
            debian_mirror(uris[:1])

    def test_a_patch_that_does_not_apply_is_an_error(self):
        with tempfile.TemporaryDirectory() as tree:
            Path(tree, "arch/um").mkdir(parents=True)
            Path(tree, "arch/um/Kconfig").write_text("config HZ\n\tint\n\tdefault 250\n")
            with self.assertRaisesRegex(BenchError, "arch/um/Kconfig"):
                patch(Path(tree))


class Record(unittest.TestCase):
    def test_each_designed_point_is_recorded_as_it_was_drawn(self):
        with open(SCENARIOS / "kernel/points.csv", newline="") as file:
            rows = {row["series"] or row["id"]: row for row in csv.DictReader(file)}
        self.assertEqual(set(rows), {plan.name for plan in design.designs()})
        for plan in design.designs():
            self.assertEqual(rows[plan.name]["split"], plan.split)
            self.assertLessEqual(set(plan.settings), set(rows[plan.name]["settings"].split()))
