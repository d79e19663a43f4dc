"""Counts that must hold from one process to the next, and against cachegrind.

Run it from the folder that holds the programs.
"""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SETTINGS = {
    "PAPILLON_SOURCE": "engine",
    "PAPILLON_CACHE": "L1D=32K:8,L1I=32K:8,L2=256K:8,L3=1M:16,LINE=64",
    "OPENBLAS_NUM_THREADS": "1",
}
CACHEGRIND_CACHES = ["--D1=32768,8,64", "--I1=32768,8,64", "--LL=1048576,16,64"]
MILLION = 1_000_000

# Sizes that give a few million misses in the first level.
SIZES = {"matmul": 256, "triad": 20_000, "spmv": 8000, "stencil": 200, "chase": 20_000,
         "hash": 65536}


def run(*command):
    done = subprocess.run([str(word) for word in command], env=os.environ | SETTINGS,
                          capture_output=True, text=True)
    if done.returncode != 0:
        raise AssertionError(f"{command} ended with status {done.returncode}: {done.stderr}")
    return [int(word) for word in done.stdout.split()]


def engine_misses(workload):
    return run("./run_workload", workload, SIZES[workload], "count")


def find_valgrind():
    peers = os.environ.get("PAPILLON_PEERS")
    return (peers and shutil.which(f"{peers}/bin/valgrind")) or shutil.which("valgrind")


def cachegrind_misses(workload, mode):
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report")
        run(find_valgrind(), "--tool=cachegrind", "--cache-sim=yes", *CACHEGRIND_CACHES,
            f"--cachegrind-out-file={report}", "./run_workload", workload, SIZES[workload], mode)
        lines = dict(line.split(":", 1) for line in report.read_text().splitlines()
                     if line.startswith(("events:", "summary:")))
    totals = dict(zip(lines["events"].split(), map(int, lines["summary"].split())))
    return totals["D1mr"] + totals["D1mw"]


class WholePrograms(unittest.TestCase):
    def skip(self, reason):
        print(f"SKIP: {self._testMethodName}: {reason}", flush=True)
        self.skipTest(reason)

    def test_an_empty_region_has_the_same_few_accesses_on_every_run(self):
        for program in ["./empty_classic", "./empty_event_set"]:
            with self.subTest(program):
                runs = [run(program) for _ in range(30)]
                self.assertIn(runs[0][0], range(1, 17))
                for accesses, hits, misses in runs:
                    self.assertEqual(accesses, runs[0][0])
                    self.assertEqual(accesses, hits + misses)

    def test_lazy_binding_is_not_counted_with_the_linker_mold(self):
        if not Path("empty_by_mold").exists():
            self.skip("mold is not installed")
        self.assertIn(run("./empty_by_mold")[0], range(1, 17))

    def test_first_level_misses_agree_with_cachegrind(self):
        if not find_valgrind():
            self.skip("Valgrind is not installed")
        for workload in SIZES:
            with self.subTest(workload):
                theirs = cachegrind_misses(workload, "run") - cachegrind_misses(workload, "skip")
                ours = engine_misses(workload)[0]
                print(f"{workload}: {ours} misses; cachegrind has {theirs}", flush=True)
                self.assertGreater(theirs, MILLION)
                self.assertAlmostEqual(ours, theirs, delta=0.01 * theirs)

    def test_address_randomisation_does_not_move_large_counts(self):
        if Path("/proc/sys/kernel/randomize_va_space").read_text().strip() == "0":
            self.skip("this kernel does not randomise addresses")
        for workload in SIZES:
            with self.subTest(workload):
                levels = list(zip(*(engine_misses(workload) for _ in range(5))))
                self.assertGreater(max(levels[0]), MILLION)
                for misses in levels:
                    self.assertLessEqual(max(misses) - min(misses),
                                         0.005 * max(*misses, MILLION), misses)


if __name__ == "__main__":
    unittest.main()
