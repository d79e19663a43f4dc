#!/usr/bin/env python3
"""Times each workload natively, under the engine and under cachegrind, and checks the ratios.

Every run is a fresh process, so translation is part of the time. Only the workload is timed, in
CPU time: cachegrind's start-up and the preparation of the data are left out. Real programs follow,
timed whole, with exact counts only.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Callable, Optional

from table import print_row
from whole_programs import SETTINGS, Program, Run, programs, run_program

# A set of cycles alone leaves the engine off, so "native" has the cycles that the others estimate.
EVENTS = {
    "native": ["PAPI_TOT_CYC"],
    "exact": ["PAPI_TOT_CYC", "PAPI_TOT_INS", "PAPI_LD_INS", "PAPI_SR_INS", "PAPI_BR_INS",
              "PAPI_FP_OPS"],
    "caches": ["PAPI_TOT_CYC", "PAPI_L1_DCM", "PAPI_L2_DCM", "PAPI_L3_DCM"],
    "code": ["PAPI_TOT_CYC", "PAPI_L1_TCM", "PAPI_L2_TCM", "PAPI_L3_TCM"],
}
KINDS = {"lua": "interpreted"}  # the other workloads are "compiled"
# It runs faster under the engine than natively on some machines, which no subtraction can know.
FASTER_THAN_NATIVE = {"objects"}


@dataclass
class Bounds:
    exact: dict[str, tuple[float, float]]  # by kind: for the geometric mean, and for each program
    caches: float
    lead: float  # over cachegrind


# Falling short of a goal is printed. Passing a limit, which guards what has been reached, fails.
GOALS = Bounds({"compiled": (1.1, 1.4), "interpreted": (1.5, 1.5), "cold": (2, 2)},
               caches=2.5, lead=10)
LIMITS = Bounds({"compiled": (1.15, 1.5), "interpreted": (1.8, 2.3), "cold": (9, 9),
                 "huge": (3.4, 3.4), "brief": (7.5, 7.5)}, caches=3.4, lead=6)
EXACT_CYCLES_ERROR = 0.25
INTERPRETER_CYCLES_ERROR = 0.5
CACHES_CYCLES_FACTOR = 2.0


Runs = dict[str, Run]  # by mode


@dataclass
class Column:
    title: str
    modes: tuple[str, str]
    figure: Callable[[Run], float]

    def ratio(self, runs: Runs) -> float:
        return self.figure(runs[self.modes[0]]) / self.figure(runs[self.modes[1]])


EXACT = Column("exact", ("exact", "native"), lambda run: run.seconds)
CACHES = Column("caches", ("caches", "native"), lambda run: run.seconds)
CODE = Column("with code", ("code", "native"), lambda run: run.seconds)
CACHEGRIND = Column("cachegrind", ("cachegrind", "native"), lambda run: run.seconds)
LEAD = Column("its / ours", ("cachegrind", "caches"), lambda run: run.seconds)
EXACT_CYCLES = Column("cyc. exact", ("exact", "native"), lambda run: run.counts[0])
CACHES_CYCLES = Column("cyc. caches", ("caches", "native"), lambda run: run.counts[0])
COLUMNS = [EXACT, CACHES, CODE, CACHEGRIND, LEAD, EXACT_CYCLES, CACHES_CYCLES]


def find_valgrind() -> Optional[str]:
    peers = os.environ.get("PAPILLON_PEERS")
    return (peers and shutil.which(f"{peers}/bin/valgrind")) or shutil.which("valgrind")


def output_of(command: list[str]) -> str:
    done = subprocess.run(command, env=os.environ | SETTINGS, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} ended with status {done.returncode}:\n{done.stderr}")
    return done.stdout


def run_once(measure: str, workload: str, mode: str) -> Run:
    if mode == "cachegrind":
        command = [str(find_valgrind()), "--tool=cachegrind", "--cache-sim=yes",
                   "--cachegrind-out-file=/dev/null", measure, workload]
    else:
        command = [measure, workload, *EVENTS[mode]]
    return Run(**json.loads(output_of(command)))


Runner = Callable[[str, str], Run]  # takes a workload and a mode


def best_runs(runner: Runner, workload: str, modes: list[str], repeats: int) -> Runs:
    """Modes take turns, so that a busy spell on the machine does not fall on one of them."""
    best: Runs = {}
    for _ in range(repeats):
        for mode in modes:
            run = runner(workload, mode)
            if run.checksum != best.get("native", run).checksum:
                sys.exit(f"{workload} computed another result in mode {mode} than natively")
            best[mode] = min(best.get(mode, run), run, key=lambda each: each.seconds)
    return best


def mean(column: Column, results: dict[str, Runs]) -> float:
    return geometric_mean(column.ratio(runs) for runs in results.values())


def cycle_misses(workload: str, kind: str, runs: Runs) -> list[str]:
    misses = []
    is_plain = kind == "compiled" and workload not in FASTER_THAN_NATIVE
    error = EXACT_CYCLES_ERROR if is_plain else INTERPRETER_CYCLES_ERROR
    if "exact" in runs and abs(EXACT_CYCLES.ratio(runs) - 1) > error:
        misses.append(f"{workload}: cycles beside exact events are off by more than {error:.0%}")
    factor = CACHES_CYCLES_FACTOR
    if "caches" in runs and not 1 / factor <= CACHES_CYCLES.ratio(runs) <= factor:
        misses.append(f"{workload}: cycles beside models are off by more than {factor:g}x")
    return misses


def exact_misses(kind: str, results: dict[str, Runs], bounds: Bounds) -> list[str]:
    if not results or kind not in bounds.exact:
        return []
    for_mean, for_each = bounds.exact[kind]
    figures = [(f"{kind} code", mean(EXACT, results), for_mean),
               *((name, EXACT.ratio(runs), for_each) for name, runs in results.items())]
    return [f"{name}: exact counts take {figure:.2f}x the native time, not {bound:g}x"
            for name, figure, bound in figures if figure > bound]


def model_misses(results: dict[str, Runs], bounds: Bounds) -> list[str]:
    modelled = {name: runs for name, runs in results.items() if "caches" in runs}
    misses = []
    if modelled and (figure := mean(CACHES, modelled)) > bounds.caches:
        misses.append(f"cache models take {figure:.2f}x the native time, not {bounds.caches:g}x")
    compared = {name: runs for name, runs in modelled.items() if "cachegrind" in runs}
    if compared and (figure := mean(LEAD, compared)) < bounds.lead:
        misses.append(f"cache models are {figure:.1f}x as fast as cachegrind, not {bounds.lead:g}x")
    return misses


def judge(results: dict[str, Runs], kinds: dict[str, str]) -> list[str]:
    """Returns the limits that are passed."""
    by_kind = {kind: {name: runs for name, runs in results.items()
                      if kinds[name] == kind and "exact" in runs} for kind in kinds.values()}

    def misses(bounds: Bounds) -> list[str]:
        return [*(miss for kind, some in by_kind.items()
                  for miss in exact_misses(kind, some, bounds)), *model_misses(results, bounds)]

    for kind, some in by_kind.items():
        if some:
            print(f"Exact counts, {kind} code: {mean(EXACT, some):.2f}x in the geometric mean")
    for miss in misses(GOALS):
        print(f"Short of the goal: {miss}")
    return misses(LIMITS) + [miss for name, runs in results.items()
                             for miss in cycle_misses(name, kinds[name], runs)]


def compare(runner: Runner, workloads: list[str], modes: list[str],
            repeats: int) -> dict[str, Runs]:
    columns = [column for column in COLUMNS if set(column.modes) <= set(modes)]
    print_row("workload", ["native ms", *(column.title for column in columns)])
    results = {}
    for workload in workloads:
        runs = results[workload] = best_runs(runner, workload, modes, repeats)
        ratios = (f"{column.ratio(runs):.2f}" for column in columns)
        print_row(workload, [f"{runs['native'].seconds * 1000:.0f}", *ratios])
    print_row("geom. mean", ["", *(f"{mean(column, results):.2f}" for column in columns)])
    print()
    return results


def installed(wanted: dict[str, Program]) -> dict[str, Program]:
    for name, program in wanted.items():
        if not shutil.which(program.command[0]):
            print(f"SKIP: {name}: {program.command[0]} is not installed")
    return {name: program for name, program in wanted.items() if shutil.which(program.command[0])}


def compare_all(build: Path, chosen: list[str], modes: list[str], repeats: int) -> list[str]:
    measure = str(build / "bench" / "measure")
    known = programs(build)
    chosen = chosen or [*output_of([measure, "--list"]).split(), *known]
    kinds = {name: KINDS.get(name, "compiled") for name in chosen if name not in known}
    whole = installed({name: known[name] for name in chosen if name in known})

    def run_whole(name: str, mode: str) -> Run:
        return run_program(build, whole[name], EVENTS[mode][1:])

    print(f"Time and estimated cycles as multiples of the native run, best of {repeats}")
    results = {}
    if kinds:
        results = compare(partial(run_once, measure), list(kinds), modes, repeats)
    if whole and "exact" in modes:
        results |= compare(run_whole, list(whole), ["native", "exact"], repeats)
        kinds |= {name: program.kind for name, program in whole.items()}
    return judge(results, kinds)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder made with PAPILLON_TESTS=ON")
    parser.add_argument("workloads", nargs="*", help="the default is all of them")
    parser.add_argument("--repeats", type=int, default=3, choices=range(1, 100), metavar="N")
    parser.add_argument("--without", action="append", default=[],
                        choices=["exact", "caches", "code", "cachegrind"],
                        help="leave a mode out")
    return parser.parse_intermixed_args()


def main() -> int:
    arguments = parse_arguments()
    if "PAPILLON_ENGINE:BOOL=OFF" in (arguments.build / "CMakeCache.txt").read_text():
        print("SKIP: slowdown: this build has no engine")
        return 0
    modes = [mode for mode in [*EVENTS, "cachegrind"] if mode not in arguments.without]
    if "cachegrind" in modes and not find_valgrind():
        print("SKIP: the comparison with cachegrind: Valgrind is not installed")
        modes.remove("cachegrind")

    misses = compare_all(arguments.build.resolve(), arguments.workloads, modes, arguments.repeats)
    print("\n".join(f"MISSED: {miss}" for miss in misses) or "Every limit is met.")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
