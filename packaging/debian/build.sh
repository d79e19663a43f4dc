#!/bin/bash
# Makes the Debian packages. All that has a name of PAPI's stays under a prefix of its own, and only
# what is called papillon goes where the system looks.
# Usage: build.sh BUILD_FOLDER VERSION OUTPUT_FOLDER    (absolute paths)
set -euo pipefail
umask 022

build=$1 version=$2 output=$3
top=$(realpath "$(dirname "$0")/../..")
prefix=usr/lib/papillon
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Usage: take PACKAGE PATH...    (paths of the install)
take() {
    local path
    for path in "${@:2}"; do
        mkdir -p "debian/$1/$prefix/$(dirname "${path#all/}")"
        mv "$path" "debian/$1/$prefix/${path#all/}"
    done
}

# Usage: expose PACKAGE PATH    (under /usr, as under the prefix)
expose() {
    mkdir -p "debian/$1/usr/$(dirname "$2")"
    ln -sr "debian/$1/$prefix/$2" "debian/$1/usr/$2"
}

fill_libpapillon() {
    take libpapillon all/lib/libpapi.so.* all/share/modulefiles
}

fill_libpapillon-dev() {
    local folder
    folder=debian/libpapillon-dev/usr/lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)/pkgconfig
    mkdir -p "$folder"
    sed 's,{pcfiledir},&/../../papillon/lib/pkgconfig,' all/lib/pkgconfig/papillon.pc \
        >"$folder/papillon.pc"
    # It would tie the package to one release of Octave, which has a package of its own.
    rm -f all/lib/papillon/matlab/PAPI.mex
    take libpapillon-dev all/include all/lib/*
}

fill_papillon() {
    take papillon all/bin all/share/{man,bash-completion}
    expose papillon bin/papillon
    expose papillon share/man/man1/papillon.1
    expose papillon share/bash-completion/completions/papillon
    install -D -m 644 -t debian/papillon/usr/share/doc/papillon/docs "$top"/docs/*
    install -m 644 -t debian/papillon/usr/share/doc/papillon "$top"/{README,CHANGELOG}.md
}

# Usage: pack PACKAGE [PROGRAM_OR_LIBRARY]
pack() {
    local root=debian/$1
    "fill_$1"
    install -D -m 644 "$top/LICENSE" "$root/usr/share/doc/$1/copyright"
    mkdir "$root/DEBIAN"
    (cd "$root" && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)
    [ $# = 1 ] || dpkg-shlibdeps -T"$root.substvars" -l"debian/libpapillon/$prefix/lib" "$root/$prefix/$2"
    dpkg-gencontrol -p"$1" -P"$root" -T"$root.substvars"
    dpkg-deb --root-owner-group --build "$root" "$output" >/dev/null
}

cmake --install "$build" --prefix "$work/all" --strip >/dev/null
install -D -m 644 "$top/packaging/debian/control" debian/control
echo "libpapi 7.2 libpapillon (= $version)" >debian/shlibs.local
printf 'papillon (%s) unstable; urgency=low\n\n  * See CHANGELOG.md.\n\n -- %s  %s\n' "$version" \
    "$(sed -n 's/^Maintainer: //p' debian/control)" "$(date -R)" >debian/changelog

pack libpapillon lib/libpapi.so.7.2
pack libpapillon-dev
pack papillon bin/papillon
