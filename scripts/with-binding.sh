#!/bin/bash
# Installs a build and one binding as a user would, but under a temporary prefix, and runs a command
# in an empty folder there. The status is 77 if the language's tools are missing.
# Usage: with-binding.sh BUILD_FOLDER cxx|fortran|matlab|python|r COMMAND...
#
# The command gets PREFIX, and for Python it gets PYTHON, which may also be set beforehand.
set -euo pipefail

build=$1
binding=$2
shift 2
sources=$(realpath "$(dirname "$0")/../bindings")

skip() {
    echo "SKIP: the $binding binding: $1"
    exit 77
}

require() {
    command -v "$1" >/dev/null || skip "there is no $1"
}

quietly() {
    "$@" >"$PREFIX/log" 2>&1 || { cat "$PREFIX/log" >&2 && exit 1; }
}

install_cxx() {
    require c++
}

install_fortran() {
    require gfortran
}

install_matlab() {
    require octave-cli
    export OCTAVE_PATH=$PREFIX/lib/papillon/matlab
    [ -f "$OCTAVE_PATH/PAPI.mex" ] || skip "there was no mkoctfile when the build was configured"
}

can_build_python() {
    "$1" -c 'import numpy, pip' 2>/dev/null
}

install_python() {
    if [ -z "${PYTHON:-}" ]; then
        PYTHON=python3
        can_build_python $PYTHON || PYTHON=/usr/bin/python3
        can_build_python $PYTHON || skip "no python3 has numpy and pip"
    fi
    export PYTHON PYTHONPATH=$PREFIX/python PYTHONDONTWRITEBYTECODE=1
    quietly "$PYTHON" -m pip install --no-index --no-cache-dir \
        --target "$PYTHONPATH" "$sources/python"
}

install_r() {
    require R
    export R_LIBS=$PREFIX/r
    mkdir "$R_LIBS"
    cp -r "$sources/r" "$PREFIX/source"
    quietly R CMD INSTALL "$PREFIX/source"
}

PREFIX=$(mktemp -d)
trap 'rm -rf "$PREFIX"' EXIT
export PREFIX PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig PAPILLON_SOURCE=${PAPILLON_SOURCE:-auto}
quietly cmake --install "$build" --prefix "$PREFIX"
"install_$binding"
mkdir "$PREFIX/work"
cd "$PREFIX/work"
"$@"
