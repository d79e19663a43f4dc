#!/bin/sh
# Runs every benchmark, and fails if any of them misses a limit.
# Usage: run.sh BUILD_FOLDER
here=$(dirname "$0")
status=0
for benchmark in slowdown calls bindings command merge; do
    "$here/$benchmark.py" "$1" || status=1
    echo
done
exit $status
