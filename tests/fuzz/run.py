#!/usr/bin/env python3
"""Fuzzes each parser for some seconds of CPU time, and prints how many inputs it tried.

Usage: run.py BUILD_FOLDER SECONDS [PARSER...]

The corpus grows in the build folder. An input that fails is left there too: once the fault is
mended, copy it into corpus/ under a name that says what it showed.
"""
import os
import re
import subprocess
import sys
from pathlib import Path

SEEDS = Path(__file__).resolve().parent / "corpus"
# The fuzzer counts wall time, and the command's code frees nothing, so it runs in slices.
SLICE_SECONDS = 20


def cpu_seconds():
    times = os.times()
    return times.children_user + times.children_system


def fuzz(folder, name, seconds):
    corpus = folder / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    executions, end = 0, cpu_seconds() + seconds
    while (left := end - cpu_seconds()) > 0:
        run = subprocess.run(
            ["nice", "-n", "19", folder / f"fuzz_{name}", corpus, SEEDS / name, "-verbosity=0",
             f"-max_total_time={min(SLICE_SECONDS, int(left) + 1)}", "-max_len=4096",
             "-timeout=120", "-close_fd_mask=2", "-print_final_stats=1",
             f"-artifact_prefix={folder}/{name}-"],
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
        executions += sum(map(int, re.findall(r"number_of_executed_units: (\d+)", run.stdout)))
        if run.returncode:
            print(f"{run.stdout}\n{name}: FAILED after {executions:,} inputs", flush=True)
            return False
    print(f"{name}: {executions:,} inputs", flush=True)
    return True


def main(build, seconds, *names):
    folder = Path(build).resolve() / "tests" / "fuzz"
    names = names or sorted(path.name for path in SEEDS.iterdir()
                            if (folder / f"fuzz_{path.name}").exists())
    return not all([fuzz(folder, name, float(seconds)) for name in names])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
