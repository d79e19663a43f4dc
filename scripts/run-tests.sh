#!/bin/sh
# Runs ctest, then prints the reason for everything that was skipped.
# Usage: run-tests.sh BUILD_FOLDER [CTEST_OPTION...]
set -eu

cd "$1"
shift
status=0
ctest --output-on-failure --no-tests=error "$@" || status=$?
# unittest's progress marks may come first on the line.
grep -aoP '^[.sxEF]*\KSKIP.*' Testing/Temporary/LastTest.log | sort -u
exit $status
