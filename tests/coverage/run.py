#!/usr/bin/env python3
"""Builds with gcov's counters, runs the tests, and prints the share of lines that they ran.

Usage: run.py BUILD_FOLDER [CTEST_OPTION...]

It covers the C and C++ of src/, cli/ and bindings/. BUILD_FOLDER/missed.txt gets the lines that
never ran. The counters add page faults and a mapping, so a test of those may fail here.
"""
import collections
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOP = HERE.parent.parent
COVERED = ("src", "cli", "bindings")
INTERPRETERS = "^bindings_(matlab|python|r)$"
# The packages build the project anew, and those pages need them. The last finds gcov's getenv.
UNSUITED = "^packages_|^manual_(matlab|python|r)$|^faults_privilege$"
# gcov's own versions of these would write and reset the counters.
UNWRAPPED = "fork execl execlp execle execv execvp execve".split()


def run(*words, **options):
    return subprocess.run([str(word) for word in words], **{"check": True, **options})


def output(*words, **options):
    return run(*words, capture_output=True, text=True, **options).stdout


def build(folder, interpreters):
    counters = folder / "counters"
    shutil.rmtree(counters, ignore_errors=True)
    counters.mkdir()
    run("gcc", "-c", "-O2", "-fPIC", f'-DFOLDER="{counters}"', HERE / "counters.c", cwd=folder)
    run("ar", "rcs", "libcounters.a", "counters.o", cwd=folder)
    flags = ("--coverage -fprofile-update=atomic -fprofile-abs-path -fdata-sections "
             "-fprofile-exclude-files=/tests/\\;/bench/\\;/examples/\\;^/usr/ "
             + " ".join(f"-fno-builtin-{name}" for name in UNWRAPPED))
    libraries = (f"-Wl,--build-id,--wrap=__gcov_exit,-T,{HERE}/counters.ld "
                 f"{folder}/libcounters.a -lgcov")
    run("cmake", "-S", TOP, "-B", folder, "-G", "Ninja", "--log-level=WARNING",
        "-DCMAKE_C_COMPILER=gcc", "-DCMAKE_CXX_COMPILER=g++", "-DPAPILLON_TESTS=ON",
        "-DMOLD=OFF",  # it cannot read the linker script
        *(f"-DCMAKE_{language}_FLAGS={flags}" for language in ("C", "CXX")),
        *(f"-DCMAKE_{language}_STANDARD_LIBRARIES={libraries}" for language in ("C", "CXX")))
    run("cmake", "--build", folder, env=interpreters)


def counted_binaries(folder):
    """Each with the file for its counters, and their size."""
    for path in folder.rglob("*"):
        if path.is_file() and not path.is_symlink() and os.access(path, os.X_OK) \
                and "CMakeFiles" not in path.parts:
            facts = output("readelf", "--wide", "--sections", "--notes", path, check=False)
            size = re.search(r"\.counters +\w+ +\w+ +\w+ +(\w+)", facts)
            if size and int(size[1], 16):
                name = re.search(r"Build ID: (\w{16})", facts)[1]
                yield path, folder / "counters" / name, int(size[1], 16)


def collect(binaries):
    for path, counters, size in binaries:
        os.truncate(counters, size + 1)
        is_library = ".so" in path.name
        run("true" if is_library else path,
            env={"PATH": os.defpath, **({"LD_PRELOAD": str(path)} if is_library else {})})
        os.truncate(counters, size)


def source_of(name):
    """The interpreters' tools compile copies."""
    path = Path(name).resolve()
    if not path.is_relative_to(TOP) or path.relative_to(TOP).parts[0] not in COVERED:
        language = "python" if "python" in name or "papillon-" in name else \
            "matlab" if "Matlab" in name else "r" if "/" not in name else "cxx"
        path = next((TOP / "bindings" / language).rglob(path.name), None)
    return path and path.relative_to(TOP)


def read_counts(folder):
    counts = collections.defaultdict(collections.Counter)
    for notes in folder.rglob("*.gcno"):
        report = output("gcov", "--json-format", "--stdout", notes, cwd=notes.parent)
        for file in json.loads(report)["files"]:
            if source := source_of(file["file"]):
                for line in file["lines"]:
                    counts[source][line["line_number"]] += max(line["count"], 0)
    return counts


def report(counts, missed_file):
    totals = collections.defaultdict(collections.Counter)
    with open(missed_file, "w") as missed:
        for source, lines in sorted(counts.items()):
            text = (TOP / source).read_text().splitlines()
            for number, count in sorted(lines.items()):
                for part in ("all", *map(str, source.parents[-4:-1])):
                    totals[part].update(lines=1, run=count > 0)
                if not count:
                    print(f"{source}:{number}:{text[number - 1]}", file=missed)
    for part, total in sorted(totals.items()):
        print(f"{part:28}{total['run'] / total['lines']:7.1%} of {total['lines']:6,} lines")


def main(build_folder, *ctest_options):
    folder = Path(build_folder).resolve()
    (folder / "notes").mkdir(parents=True, exist_ok=True)
    (folder / "Makevars").write_text(f"CC = {HERE}/cc\n")
    interpreters = {**os.environ, "CC": str(HERE / "cc"), "COVERAGE_NOTES": str(folder / "notes"),
                    "R_MAKEVARS_USER": str(folder / "Makevars"), "CXXLD": "g++ --coverage"}
    build(folder, interpreters)
    for stale in folder.rglob("*.gcda"):
        stale.unlink()
    binaries = list(counted_binaries(folder))
    for _, counters, size in binaries:
        counters.write_bytes(bytes(size))
    run("ctest", "-E", f"{INTERPRETERS}|{UNSUITED}", *ctest_options, cwd=folder, check=False)
    run("ctest", "-R", INTERPRETERS, *ctest_options, cwd=folder, check=False, env=interpreters)
    collect(binaries)
    report(read_counts(folder), folder / "missed.txt")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
