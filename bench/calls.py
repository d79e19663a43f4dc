#!/usr/bin/env python3
"""Times each C call in Papillon and, if PAPILLON_PEERS has it, in PAPI, and checks the ratios.

Each figure is the best of several fresh processes of bench/callcost. Those of one row take turns,
so that they share the machine's quiet moments.
"""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean
from typing import Callable, NamedTuple, Optional

from table import Figure, Targets, figure, print_markdown, ratio

SOFTWARE = "perf::PAGE-FAULTS perf::CONTEXT-SWITCHES"
ONE_SOFTWARE = "perf::PAGE-FAULTS"
EXACT = "PAPI_TOT_INS"
WITH_CYCLES = "PAPI_TOT_INS PAPI_TOT_CYC"
WITH_FAULTS = "PAPI_TOT_INS perf::PAGE-FAULTS"
REGION_DEFAULTS = "perf::TASK-CLOCK PAPI_TOT_INS PAPI_TOT_CYC PAPI_FP_OPS"
TURNS = 3
NOISE = 1.1
THREAD_NOISE = 1.5  # busy CPUs slow one another where they share a core

LABELS = {
    "init": "`PAPI_library_init`",
    "first_add": "The first create and add",
    "first_region": "The first region",
    "add": "Create, add, destroy",
    "life": "Create, add, start, stop, destroy",
    "name": "`PAPI_event_name_to_code`",
    "start_stop": "Start and stop",
    "apart": "The same, and a system call after",
    "read": "Read",
    "accum": "Accumulate",
    "reset": "Reset",
    "region": "Region begin and end",
    "inner_region": "The same, inside another",
    "classic_start_stop": "Classic start and stop",
    "classic_read": "Classic read",
    "real_usec": "`PAPI_get_real_usec`",
    "real_cyc": "`PAPI_get_real_cyc`",
    "virt_usec": "`PAPI_get_virt_usec`",
}
FLOORS = {"add": "kernel_open", "real_usec": "kernel_real_clock", "virt_usec": "kernel_cpu_clock",
          **dict.fromkeys(["read", "accum", "reset", "classic_read"], "kernel_read"),
          **dict.fromkeys(["start_stop", "region", "inner_region", "classic_start_stop"],
                          "kernel_two_reads")}
THE_EIGHT = ["init", "add", "start_stop", "read", "accum", "reset", "region", "real_usec"]
HOT_CALLS = ["start_stop", "read", "accum", "reset", "region", "inner_region"]
ENGINE_CALLS = ["add", "start_stop", "apart", *HOT_CALLS[1:], "classic_start_stop", "classic_read"]
MAIN_CALLS = ["start_stop", "read", "region"]
REGION_AND_RATE_CALLS = ["region", "inner_region", "rate"]
WORKS = {"short": "A loop of 1,000 multiplications", "long": "A loop of a million",
         "wide": "1,000 blocks, each run once"}


class Job(NamedTuple):
    program: Optional[Path]  # None for what does not apply
    arguments: str
    events: str = SOFTWARE


NOTHING = Job(None, "")


def run(job: Job) -> Optional[list[float]]:
    """Nanoseconds and kilobytes. The program says why it fails."""
    if not job.program:
        return None
    with tempfile.TemporaryDirectory() as folder:
        settings = {"PAPI_EVENTS": job.events.replace(" ", ","), "PAPI_OUTPUT_DIRECTORY": folder,
                    "PAPILLON_SOURCE": "engine" if EXACT in job.events and has_engine() else "auto"}
        done = subprocess.run([str(job.program), *job.arguments.split(), *job.events.split()],
                              stdout=subprocess.PIPE, text=True, env=os.environ | settings)
    if done.returncode:
        print(f"FAILED: {job.program.name} {job.arguments} {job.events}", file=sys.stderr)
        return None
    return [float(word) for word in done.stdout.split()[-2:]]


class Bench:
    def __init__(self, ours: Path, peer: Optional[Path]) -> None:
        self.ours, self.peer = ours, peer
        self.targets = Targets()
        self.has_failed = False

    def best(self, jobs: list[Job], field: int = 0) -> list[Figure]:
        turns = [[run(job) for job in jobs] for _ in range(TURNS)]
        self.has_failed |= any(job.program == self.ours and not result
                               for turn in turns for job, result in zip(jobs, turn))
        return [min((result[field] for result in results if result), default=None)
                for results in zip(*turns)]

    def peer_job(self, arguments: str, events: str = SOFTWARE) -> Job:
        return NOTHING if "classic" in arguments else Job(self.peer, arguments, events)

    def three_ways(self, arguments: str) -> list[Job]:
        return [Job(self.ours, arguments), self.peer_job(arguments),
                Job(self.ours, arguments, EXACT) if has_engine() else NOTHING]

    def outrun(self, what: str, theirs: Figure, ours: Figure, times: float) -> None:
        if theirs:
            self.targets.at_least(f"PAPI over Papillon: {what}", ratio(theirs, ours), times)

    def beside_peer(self, calls: list[str], options: str) -> dict[str, list[Figure]]:
        rows = {call: self.best([Job(self.ours, options + call), self.peer_job(options + call),
                                 Job(self.ours, options + FLOORS[call]) if call in FLOORS
                                 else NOTHING]) for call in calls}
        print_markdown(["Call", "Papillon", "PAPI", "The kernel's calls", "PAPI over Papillon"],
                       ([LABELS[call], *map(figure, [*row, ratio(row[1], row[0])])]
                        for call, row in rows.items()))
        return rows

    def none_slower(self, what: str, rows: dict[str, list[Figure]]) -> None:
        if self.peer:
            worst = max(ratio(ours, theirs) or 0 for ours, theirs, _ in rows.values())
            self.targets.at_most(f"Papillon over PAPI: {what}", worst or None, NOISE)

    def software(self) -> None:
        """Two software events, in nanoseconds"""
        rows = self.beside_peer(list(LABELS), "")
        self.none_slower("the worst call with software events", rows)
        gains = [gain for call in THE_EIGHT if (gain := ratio(rows[call][1], rows[call][0]))]
        if self.peer:
            mean = geometric_mean(gains) if len(gains) == len(THE_EIGHT) else None
            self.targets.at_least("PAPI over Papillon: the mean of eight software calls", mean, 3)

    def faults(self) -> None:
        """The same with a page fault for each call or pair, whose time is included"""
        rows = self.beside_peer(HOT_CALLS, "-w fault ")
        self.none_slower("the worst call with page faults", rows)
        alone, ours, theirs = self.best([Job(self.ours, "-w fault work_alone"),
                                         *self.three_ways("-w burst read")[:2]])
        print(f"Uncounted, dropping the page and touching it takes {figure(alone)}. Ten faults and "
              f"a read take {figure(ours)}, and {figure(theirs)} with PAPI.\n")
        self.none_slower("ten faults and a read", {"read": [ours, theirs, None]})

    def engine(self) -> None:
        """The engine, in nanoseconds"""
        rows = []
        for call in ENGINE_CALLS:
            takes_scope = call in ("start_stop", "read", "accum", "reset")
            row = self.best([
                Job(self.ours, call, EXACT),
                Job(self.ours, "-b " + call, EXACT) if call in HOT_CALLS else NOTHING,
                Job(self.ours, call, WITH_CYCLES), Job(self.ours, call, WITH_FAULTS),
                *(Job(self.ours, scope + call, EXACT) if takes_scope else NOTHING
                  for scope in ("-p ", "-i ")),
                self.peer_job(call, ONE_SOFTWARE)])
            rows.append([LABELS[call], *map(figure, row)])
            if call in MAIN_CALLS:
                self.outrun(f"{LABELS[call].lower()} on the engine", row[-1], row[0], 10)
                self.outrun("the same after 100,000 blocks", row[-1], row[1], 10)
        print_markdown(["Call", "Exact", "After 100,000 blocks", "With cycles", "With page faults",
                        "`PAPI_GRN_PROC`", "`PAPI_INHERIT`", "PAPI, one software event"], rows)
        jobs = [Job(self.ours, call, REGION_DEFAULTS) for call in REGION_AND_RATE_CALLS]
        outer, inner, rate = map(figure, self.best(jobs))
        print(f"With the default events a region takes {outer}, or {inner} inside another. "
              f"`PAPI_flops_rate` takes {rate}.\n")

    def lengths(self) -> None:
        """Start, some work and stop, in nanoseconds"""
        rows = [[label, *map(figure, self.best([Job(self.ours, f"-w {work} work_alone"),
                                                *self.three_ways(f"-w {work} start_stop")]))]
                for work, label in WORKS.items()]
        print_markdown(["Work", "Uncounted", "Software events", "PAPI, the same", "Engine"], rows)

    def threads(self) -> None:
        """Nanoseconds of CPU time for a call in 1 thread, and in each of 64"""
        rows = []
        for call in MAIN_CALLS:
            row = self.best([job._replace(arguments=f"-t {count} {call}")
                             for job in self.three_ways(call) for count in (1, 64)])
            rows.append([LABELS[call], *map(figure, row)])
            growths = [ratio(row[i + 1], row[i]) or 0 for i in (0, 4)]
            self.targets.at_most(f"64 threads over 1: {LABELS[call].lower()}", max(growths) or None,
                                 THREAD_NOISE)
        print_markdown(["Call", "Software events, 1", "64", "PAPI, 1", "64", "Engine, 1", "64"],
                       rows)

    def memory(self) -> None:
        """The process's peak memory, in kilobytes"""
        cases = {"One set": "-n 1000 start_stop", "64 threads": "-t 64 -n 1000 start_stop",
                 "100,000 blocks": "-b -n 1000 start_stop",
                 "20,000 regions": "-n 20000 inner_region",
                 "200,000 regions": "-n 200000 inner_region"}
        rows = {label: self.best(self.three_ways(case), field=1) for label, case in cases.items()}
        print_markdown(["Program", "Software events", "PAPI, the same", "Engine"],
                       ([label, *map(figure, row)] for label, row in rows.items()))
        for label in ("One set", "64 threads", "20,000 regions"):
            self.outrun(f"memory, {label.lower()}", rows[label][1], rows[label][0], 1)
        self.targets.at_most("Memory for ten times the regions",
                             ratio(rows["200,000 regions"][0], rows["20,000 regions"][0]), NOISE)


PARTS: dict[str, Callable[[Bench], None]] = {part.__name__: part for part in (
    Bench.software, Bench.faults, Bench.engine, Bench.lengths, Bench.threads, Bench.memory)}


def has_engine() -> bool:
    return platform.machine() == "x86_64"


def build_with_peer(folder: str) -> Optional[Path]:
    peers = os.environ.get("PAPILLON_PEERS")
    if not peers:
        print("SKIP: the comparison with PAPI: PAPILLON_PEERS is not set")
        return None
    program = Path(folder, "callcost-with-papi")
    subprocess.run(["cc", "-O2", "-D_GNU_SOURCE", "-pthread", f"-I{peers}/include",
                    *map(str, Path(__file__).with_name("callcost").glob("*.c")), f"-L{peers}/lib",
                    f"-Wl,-rpath,{peers}/lib", "-lpapi", "-o", str(program)], check=True)
    return program


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder made with PAPILLON_TESTS=ON")
    parser.add_argument("--only", choices=PARTS, action="append", help="run only this part")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.build.resolve() / "bench" / "callcost", build_with_peer(folder))
        for name in arguments.only or PARTS:
            if name == "engine" and not has_engine():
                print("SKIP: the engine's calls: it runs on x86-64 only")
                continue
            print(f"{PARTS[name].__doc__}:\n")
            PARTS[name](bench)
    return bench.targets.report() or int(bench.has_failed)


if __name__ == "__main__":
    sys.exit(main())
