#!/usr/bin/env python3
"""Fuzzes each parser for some seconds of CPU time, and prints how many inputs it tried.

Usage: run.py BUILD_FOLDER SECONDS [PARSER...]

The corpus grows in the build folder. An input that fails is left there too: once the fault is
mended, copy it into corpus/ under a name that says what it showed.
"""
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

SEEDS = Path(__file__).resolve().parent / "corpus"
# The command's code frees nothing, so a fuzzer is started afresh after this much CPU time.
SLICE_SECONDS = 30


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def run_for(seconds, command):
    """The fuzzer's own limit is on wall time, of which a busy machine gives it little."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          errors="replace") as process:
        while True:
            try:
                return process.communicate(timeout=1)[0], process.returncode
            except subprocess.TimeoutExpired:
                if cpu_seconds(process) >= seconds:
                    process.send_signal(signal.SIGUSR1)  # asks it to finish


def fuzz(folder, name, seconds):
    corpus = folder / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    executions = 0
    for spent in range(0, seconds, SLICE_SECONDS):
        output, status = run_for(min(SLICE_SECONDS, seconds - spent), [
            "nice", "-n", "19", folder / f"fuzz_{name}", corpus, SEEDS / name, "-verbosity=0",
            "-max_len=4096", "-timeout=120", "-close_fd_mask=2", "-print_final_stats=1",
            f"-artifact_prefix={folder}/{name}-"])
        executions += sum(map(int, re.findall(r"number_of_executed_units: (\d+)", output)))
        if status:
            print(f"{output}\n{name}: FAILED after {executions:,} inputs", flush=True)
            return False
        print(f"{name}: {executions:,} inputs in {min(spent + SLICE_SECONDS, seconds)} s",
              flush=True)
    return True


def main(build, seconds, *names):
    folder = Path(build).resolve() / "tests" / "fuzz"
    names = names or sorted(path.name for path in SEEDS.iterdir()
                            if (folder / f"fuzz_{path.name}").exists())
    return not all([fuzz(folder, name, int(seconds)) for name in names])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
