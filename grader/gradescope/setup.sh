#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"
home=${GRADER_HOME:-/opt/grader}
launcher=${GRADER_BIN:-/usr/local/bin}/grader

apt_install() {
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@"
}

# Ubuntu 22.04's python3.11 is a release candidate. Parts of torch fail on it, so it comes last.
is_recent() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11, 0, "final"))' 2>/dev/null
}

make_environment() {
    for python in python3 python3.{13,12,11}; do
        is_recent "$python" && "$python" -m venv --clear "$home" >/dev/null 2>&1 && return
    done
    return 1
}

if ! make_environment; then
    for version in 3.{13,12,11}; do
        apt_install "python$version-venv" 2>/dev/null && break
    done
fi
if [[ ! -x $home/bin/pip ]] && ! make_environment; then
    apt_install python3-pip
    python3 -m pip install --target "$home-uv" uv
    export UV_PYTHON_INSTALL_DIR=$home-python
    "$home-uv/bin/uv" venv --clear --seed --python 3.12 "$home" ||
        python3.11 -m venv --clear "$home"
fi

pip_install() {
    "$home/bin/python" -m pip install --quiet --no-cache-dir "$@"
}

# The instructor's own versions, unless they do not suit this Python.
pip_install -r requirements.txt -c versions.txt || pip_install -r requirements.txt

site=$("$home/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
cp -R packages/. "$site"
(cd packages && for package in *; do "$home/bin/python" -m compileall -q "$site/$package"; done)
printf '#!/bin/sh\nexec "%s" -P -m grader "$@"\n' "$home/bin/python" >"$launcher"
chmod 755 "$launcher"

prepare='import sys; from grader.gradescope.autograder import prepare; prepare(*sys.argv[1:])'
"$home/bin/python" -P -c "$prepare" course @LAB@
