#!/bin/sh
# Installs the packages in packages.txt that are missing, or lists them where it cannot.
# Usage: deps.sh PURPOSE...    ("all" stands for every purpose)
set -eu

architecture() {
    dpkg --print-architecture 2>/dev/null || uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/'
}

wanted() {
    awk -v purposes=" $* " -v architecture="$(architecture)" '
        /^[ \t]*(#|$)/ { next }
        (index(purposes, " all ") || index(purposes, " " $1 " ")) &&
            ($2 == "any" || $2 == architecture) && !seen[$3]++ { printf " %s", $3 }
    ' "$(dirname "$0")/packages.txt"
}

is_installed() {
    dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

packages=$(wanted "$@")
if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. Papillon needs its equivalents of:$packages"
    exit 0
fi

set --
for package in $packages; do
    is_installed "$package" || set -- "$@" "$package"
done
[ $# -gt 0 ] || exit 0

if [ "$(id -u)" != 0 ] && ! command -v sudo >/dev/null; then
    echo "Packages are missing and there is no sudo. As root, run: apt-get install $*" >&2
    exit 1
fi
echo "Installing: $*"
as_root apt-get -qq update
as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends --no-remove "$@" >/dev/null
