#!/bin/sh
# Installs the system packages that are missing for the named purposes: build, test, lint...
# scripts/packages/PURPOSE lists them, one a line: a probe, Debian's name, and RHEL's.
# A probe is cmd:PROGRAM, pc:PKG-CONFIG-NAME, h:HEADER[,HEADER], py:MODULE or file:GLOB.
set -eu
lists=$(dirname "$0")/packages

has_header() {
    for header in $(echo "$1" | tr , ' '); do
        # shellcheck disable=SC2086 # CC and CPPFLAGS may be several words
        echo "#include <$header>" | ${CC:-cc} ${CPPFLAGS:-} -E - && return 0
    done
    return 1
}

present() {
    # shellcheck disable=SC2086 # a file probe is a glob
    case $1 in
    cmd:*) command -v "${1#*:}" ;;
    pc:*) ${PKG_CONFIG:-pkg-config} --exists "${1#*:}" ;;
    h:*) has_header "${1#*:}" ;;
    py:*) /usr/bin/python3 -c "import ${1#*:}" ;;
    file:*) ls -d ${1#*:} ;;
    esac </dev/null >/dev/null 2>&1
}

if command -v apt-get >/dev/null; then
    family=debian
elif command -v dnf >/dev/null; then
    family=rhel
else
    family=other
fi

missing=
for purpose; do
    while read -r probe debian rhel; do
        case $probe in '' | '#'*) continue ;; esac
        present "$probe" && continue
        if [ $family = rhel ]; then missing="$missing $rhel"; else missing="$missing $debian"; fi
    done <"$lists/$purpose"
done
[ -n "$missing" ] || exit 0

echo "Missing packages:$missing"
case $family in
debian)
    install="apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends$missing"
    ;;
rhel)
    # libsvm is in EPEL, and several -devel packages are in CRB, which RHEL 8 calls PowerTools.
    install="{ dnf install -y epel-release; /usr/bin/crb enable; dnf install -y$missing; }"
    ;;
*)
    echo "Those are Debian's names; install their like with your package manager." >&2
    exit 1
    ;;
esac

if [ "$(id -u)" = 0 ]; then
    sh -c "$install"
elif command -v sudo >/dev/null && { sudo -n true 2>/dev/null || { [ -t 0 ] && sudo true; }; }; then
    sudo sh -c "$install"
else
    printf 'Run this as root, or see docs/install.md for a build without root:\n\n    %s\n' "$install" >&2
    exit 1
fi
