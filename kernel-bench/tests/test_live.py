"""All of the live bench that needs no kernel, against the real rxsim program."""

import csv
import re
import subprocess
import tempfile
import unittest
from collections import Counter
from pathlib import Path

from kernelbench import ROOT, BenchError, geometry, keys, source
from kernelbench.live import config, design, edits, knobs, record_command, rules, run, tables, tree
from kernelbench.live.bench import SCENARIO, pick_cores
from kernelbench.live.figures import figures, profile
from kernelbench.live.rounds import Contender, Series, Window, alternate
from kernelbench.live.run_command import cautions
from kernelbench.rxsim import Rxsim
from kernelbench.scenario import Scenario

RXSIM = Rxsim(None)
# One run of the real kernel: `--cpu live --set nic.gro=hw --set run.duration=10ms`.
OUTPUT = (Path(__file__).parent / "live-output.txt").read_text()
REAL = run.parse(OUTPUT, "", cores_in_use=2)


def live(*settings: str) -> Scenario:
    return knobs.resolve(RXSIM, str(SCENARIO), settings)


def made_up(gbps: float = 100, trips: tuple[int, int] = (400, 400), **counters: int) -> run.Run:
    """One slice of 1000 pages and a million cycles, in which only the given counters move."""
    gains = dict.fromkeys(REAL.slices[0], 0) | {"bytes": 4096_000, "cycles": 1_000_000}
    gains |= {"ns": round(4096_000 * 8 / gbps)}
    gains |= {re.sub(r"_(\d)$", r".\1", name): value for name, value in counters.items()}
    before, after = (1000 * trip for trip in trips)
    results = REAL.results | {"round_trip_before_ps": before, "round_trip_after_ps": after}
    return run.Run(results, [gains], 1, Counter())


def series_of(*runs: run.Run) -> Series:
    return Series(len(runs), dict(enumerate(runs)))


class Keys(unittest.TestCase):
    def test_what_cannot_be_honoured_is_refused_by_name(self) -> None:
        for settings in [
            "kernel.version=6.12",
            "nic.queues=2",
            "link.loss_pct=1.0",
            "traffic.pattern=poisson",
            "traffic.flows=17",
            "driver.packing=stride",
            "kernel.devmem_allocator=gen_pool",
            "kernel.napi_never_idles=true app.placement=same",
            "run.duration=1ms",
        ]:
            with self.subTest(settings), self.assertRaisesRegex(BenchError, settings.split()[0]):
                keys.check(live(*settings.split()), RXSIM.defaults, rules.judge)

    def test_the_talks_runs_are_honoured(self) -> None:
        timing = ["nic.rx_usecs=32us", "run.duration=100ms"]
        for name in ("devmem-2cpu-hwgro", "devmem-1cpu-swgro-bulk", "zcrx-2cpu-swgro"):
            verdicts = keys.classify(
                knobs.resolve(RXSIM, f"talk/{name}", timing), RXSIM.defaults, rules.judge
            )
            self.assertNotIn("refused", {verdict.status for verdict in verdicts.values()})

    def test_knobs_are_set_and_varied_like_keys(self) -> None:
        self.assertEqual(live("sender.steady_writer=true").integer("sender.steady_writer"), 1)
        axes = ["host.core_distance=near,far", "nic.gro=sw,hw"]
        points = knobs.sweep_points(RXSIM, str(SCENARIO), [], axes)
        self.assertEqual(len(points), 4)
        self.assertIn({"host.core_distance=far", "nic.gro=sw"}, map(set, points))
        for key, text in [("host.core_distance", "random"), ("sender.steady_writer", "-1")]:
            with self.assertRaisesRegex(BenchError, key):
                knobs.parse(key, text)

    def test_bad_options_are_named_before_any_build(self) -> None:
        for options, cause in [
            ("--cpu=live --patch=/no/such.patch", "/no/such.patch"),
            (f"--cpu=live --patch={SCENARIO}", "unified diff"),
            ("--cpu=live --cores=0,0", "--cores 0,0"),
            ("--cpu=live --trace=x", "--trace"),
            ("--cpu=live --vary=run.replications=1,2", "run.replications"),
            ("--cpu=paid --patch=x", "--cpu live"),
        ]:
            with self.subTest(options), tempfile.TemporaryDirectory() as cache:
                command = [str(ROOT / "run"), str(SCENARIO), f"--cache={cache}", *options.split()]
                done = subprocess.run(command, check=False, capture_output=True, text=True)
                self.assertEqual((done.returncode, list(Path(cache).iterdir())), (2, []))
                self.assertIn(cause, done.stderr)

    def test_cores_are_two_that_may_be_used(self) -> None:
        self.assertEqual(pick_cores(None, {9, 3, 5}), [3, 5])
        self.assertEqual(pick_cores("9,3", {9, 3, 5}), [9, 3])
        for given, allowed in [(None, {0}), ("0,4", {0, 1}), ("a,b", {0, 1})]:
            with self.assertRaises(BenchError):
                pick_cores(given, allowed)


class Parameters(unittest.TestCase):
    def test_the_driver_gets_each_parameter_that_it_knows(self) -> None:
        known = set(re.findall(r"X\((\w+)\)", (ROOT / "driver/abi.h").read_text())) - {"name"}
        later = {"trace_fd", "host_core_0", "host_core_1", "round_trip_min_ns", "round_trip_max_ns"}
        self.assertEqual(set(config.parameters(live(), seed=1)), known - later)

    def test_headers_take_what_idpf_gives_them(self) -> None:
        modes = ("page", "fragment", "packed", "copy")
        sizes = [config.header_size(live(f"nic.header_buffers={mode}")) for mode in modes]
        self.assertEqual(sizes, [4096, 2048, 64, 0])
        self.assertEqual(config.header_size(live("kernel.max_skb_frags=17")), 1024)

    def test_aggregates_are_as_long_as_rxsims(self) -> None:
        for more in ("link.rate=200Gbps", "link.mtu=9000", "nic.hw_gro_max_size=20KiB"):
            settings = [
                "nic.gro=hw",
                "run.warmup=10ms",
                "run.duration=10ms",
                "run.replications=1",
                more,
            ]
            mean = RXSIM.predict(str(SCENARIO), settings).metrics["gro.hw_segments_mean"] or 0
            with self.subTest(more):
                self.assertAlmostEqual(config.aggregate_segments(live(*settings)), mean, delta=0.5)
        self.assertEqual(config.aggregate_segments(live("nic.gro=hw", "link.rate=25Gbps")), 8)


class Results(unittest.TestCase):
    def test_a_warning_a_loss_or_a_cut_is_an_error(self) -> None:
        for output, log, cause in [
            (OUTPUT, "boot\nWARNING: net/core/dev.c:1\n", "warned:\nWARNING: net"),
            (OUTPUT.replace("result lost 0", "result lost 1"), "", "dropped"),
            (OUTPUT.replace("result placed", ""), "", "did not finish"),
        ]:
            with self.assertRaisesRegex(BenchError, cause):
                run.parse(output, log, cores_in_use=2)

    def test_a_disturbed_slice_is_left_out_with_its_samples(self) -> None:
        self.assertEqual((len(REAL.slices), REAL.slices_run), (2, 2))
        for counter, change in [("ran_ns.1", -1_000_000), ("pace_cycles.1", 1_000_000)]:
            start, _, rest = OUTPUT.rpartition(f"{counter}=")
            value, _, end = rest.partition(" ")
            output = f"{start}{counter}={int(value) + change} {end}"
            disturbed = run.parse(output, "", cores_in_use=2)
            self.assertEqual(disturbed.slices, REAL.slices[:1])
            self.assertLess(disturbed.samples.total(), REAL.samples.total())
            self.assertEqual(len(run.parse(output, "", cores_in_use=1).slices), 2)

    def test_figures_are_for_a_page(self) -> None:
        counters = {"idle_0": 600_000, "cycles_softirq_0": 300_000, "payload_takes": 500}
        counters |= {"payload_waits_0": 20, "payload_waits_1": 30, "payload_wait_cycles_1": 9000}
        counters |= {"payload_last_softirq_0": 200, "payload_last_release_1": 800}
        found = figures(series_of(made_up(100, (400, 400), **counters)))
        expected = {"gbps": 100, "busy_pct_0": 40, "cycles_0": 400, "cycles_other": 1100}
        expected |= {"payload_lock_contended_pct": 10, "payload_lock_wait_cycles_1": 9}
        expected |= {"last_softirq_pct": 20, "round_trip_ns": 400}
        self.assertEqual({name: found[name] for name in expected}, expected)

    def test_samples_share_out_a_contexts_cycles(self) -> None:
        one = made_up(cycles_read_1=400_000)
        one.samples.update({(1, "read", "xas_store"): 1, (1, "read", "put_cmsg"): 3})
        self.assertEqual(list(profile(series_of(one)).values()), [300, 100])

    def test_a_real_runs_last_references_match_its_buffers(self) -> None:
        found = figures(series_of(REAL))
        self.assertAlmostEqual(
            found["payload_recycle_ring"] + found["payload_recycle_cached"], 1, delta=0.1
        )
        self.assertAlmostEqual(found["pages_per_packet"], 15, delta=1)

    def test_a_cover_letter_has_the_change_and_fits_a_mail(self) -> None:
        base, patched = made_up(100, cycles_read_1=400_000), made_up(125, cycles_read_1=200_000)
        for one in (base, patched):
            one.samples[1, "read", "tcp_recvmsg_dmabuf"] = 1
        letter = tables.cover_letter(
            "Here. " * 20, ["nic.gro=hw"], [(series_of(base), series_of(patched))]
        )
        self.assertRegex(letter, r"nic.gro=hw +100.0 +125.0 +\+25.0%")
        self.assertRegex(letter, r"core 1: tcp_recvmsg_dmabuf +400 +200")
        self.assertLessEqual(max(map(len, letter.splitlines())), 72)


class Rounds(unittest.TestCase):
    def test_set_ups_take_turns_in_both_orders(self) -> None:
        order = []

        def contender(name: str, gbps: float) -> Contender:
            def boot(number: int, _: Window) -> run.Run:
                order.append(name)
                # The machine's mood changes with each round.
                return made_up(gbps * (1 + number))

            return Contender(boot, "any")

        first, second = alternate([contender("a", 100), contender("b", 50)], 3)
        self.assertEqual("".join(order), "abbaab")
        self.assertEqual([round(ratio, 3) for ratio in second.ratio_to(first) or []], [0.5] * 3)
        self.assertIn("quartiles are 150.0 and 250.0", first.noise() or "")

    def test_only_runs_at_the_first_distance_count(self) -> None:
        trips = iter([(400, 100), (400, 420), (100, 100), (450, 450)])
        (series,) = alternate([Contender(lambda *_: made_up(trips=next(trips)), "any")], 2)
        self.assertEqual(
            [one.round_trips_ns for one in series.runs.values()], [[400, 420], [450, 450]]
        )
        self.assertEqual((series.rejected, series.noise()), ({"the cores moved": 2}, None))

    def test_one_core_has_no_distance(self) -> None:
        (series,) = alternate([Contender(lambda *_: made_up(trips=(400, 100)), None)], 2)
        self.assertEqual(len(series.runs), 2)

    def test_a_busy_machine_ends_with_its_cause(self) -> None:
        busy = run.Run(REAL.results, [], 20, Counter())
        (series,) = alternate([Contender(lambda *_: busy, "far")], 3)
        with self.assertRaisesRegex(BenchError, "too noisy.*0 of 3.*something else ran"):
            cautions("", series)
        with self.assertRaisesRegex(BenchError, "too noisy.*something else ran"):
            alternate([Contender(lambda *_: busy, "far")], 3, may_wait=True)


class Tree(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.tree = self.folder / "tree"
        (self.tree / "net").mkdir(parents=True)
        (self.tree / "net/a.c").write_text("one\n")
        (self.tree / "net/b.c").write_text("two\n")

    def patch(self, text: str) -> list[Path]:
        (self.folder / "patch").write_text(text)
        return [self.folder / "patch"]

    def test_a_patch_goes_in_before_the_edits_and_out_again(self) -> None:
        changes = [edits.after("net/a.c", "one\n", "probe\n"), edits.before("net/b.c", "two", "x")]
        text = "--- a/net/a.c\n+++ b/net/a.c\n@@ -1 +1,2 @@\n one\n+patched\n"
        text += "--- /dev/null\n+++ b/net/new.h\n@@ -0,0 +1 @@\n+new\n"
        tree.prepare(self.tree, self.patch(text), changes)
        self.assertEqual((self.tree / "net/a.c").read_text(), "one\nprobe\npatched\n")
        self.assertEqual((self.tree / "net/new.h").read_text(), "new\n")
        untouched = (self.tree / "net/b.c").stat().st_mtime_ns
        tree.prepare(self.tree, [], changes)
        self.assertEqual((self.tree / "net/a.c").read_text(), "one\nprobe\n")
        self.assertFalse((self.tree / "net/new.h").exists())
        self.assertEqual((self.tree / "net/b.c").stat().st_mtime_ns, untouched)

    def test_a_bad_patch_is_an_error_and_changes_nothing(self) -> None:
        for name, cause in [("net/a.c", "does not apply"), ("../a.c", "not like")]:
            text = f"--- a/{name}\n+++ b/{name}\n@@ -1 +1 @@\n-other\n+patched\n"
            with self.assertRaisesRegex(BenchError, cause):
                tree.prepare(self.tree, self.patch(text), [])
            self.assertEqual((self.tree / "net/a.c").read_text(), "one\n")

    def test_a_functions_body_is_replaced(self) -> None:
        (self.tree / "net/a.c").write_text(
            "\nint f(void)\n{\n\tif (x) {\n\t}\n}\n\nint g(void)\n{\n}\n"
        )
        source.patch(self.tree, [edits.returns("net/a.c", "f", "return 1")])
        self.assertEqual(
            (self.tree / "net/a.c").read_text(),
            "\nint f(void)\n{\n\treturn 1;\n}\n\nint g(void)\n{\n}\n",
        )

    def test_keys_choose_the_patches(self) -> None:
        def names(*settings: str) -> list[str]:
            return [
                patch.stem for patch in tree.patches_for(live(*settings)) if tree.files_of(patch)
            ]

        self.assertEqual(names(), [])
        self.assertEqual(
            names("kernel.prefetch_refs=true", "pool.recycle=bulk"),
            ["bulk-release", "prefetch-refs"],
        )
        self.assertEqual(
            names("kernel.version=6.14"), ["6.14-defer-lock", "6.14-gen-pool", "6.14-net-iov"]
        )


class Record(unittest.TestCase):
    def test_a_third_of_at_least_300_random_points_is_set_aside(self) -> None:
        splits = Counter(pair.split for pair in design.pairs() if pair.group != "named")
        self.assertGreaterEqual(len(design.GROS) * splits.total(), 300)
        self.assertEqual(splits["train"], 2 * splits["held-out"])

    def test_each_point_is_honoured_and_its_ring_holds_what_is_in_flight(self) -> None:
        for pair in design.pairs():
            scenario = live(*pair.settings("hw"))
            with self.subTest(pair.name):
                keys.check(scenario, RXSIM.defaults, rules.judge)
                self.assertLess(config.flight_pages(scenario), geometry.ring(scenario).pages)

    def test_a_recording_goes_on_after_its_last_whole_pair(self) -> None:
        first, second = design.pairs()[:2]
        rows = [
            row
            for pair in (first, second)
            for row in record_command.rows_of(pair, "7.3.1", [series_of(REAL)] * 2)
        ]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "live.csv")
            record_command.save(path, rows)
            self.assertEqual(record_command.load(path), rows)
            path.write_text(path.read_text().rpartition(",")[0])
            self.assertEqual(record_command.load(path), rows[:2])
            path.write_text("id,gbps\n")
            with self.assertRaisesRegex(BenchError, "--out"):
                record_command.load(path)

    def test_each_designed_point_is_recorded_as_it_was_drawn(self) -> None:
        with open(record_command.RECORDED, newline="") as file:
            rows = {
                row["id"]: (row["split"], {*row["settings"].split(), *row["knobs"].split()})
                for row in csv.DictReader(file)
            }
        drawn = {
            f"{pair.name}-{gro}": (pair.split, set(pair.settings(gro)))
            for pair in design.pairs()
            for gro in design.GROS
        }
        self.assertEqual(rows, drawn)
