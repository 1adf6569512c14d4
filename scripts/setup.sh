#!/bin/sh
# Makes .venv with the newest Python found, or with $PYTHON, and installs the project in it,
# with the extra that is named.
set -eu

newest_python() {
    {
        echo "$PATH" | tr : '\n'
        printf '%s\n' "${PYENV_ROOT:-$HOME/.pyenv}"/versions/*/bin
    } | while read -r folder; do
        for python in "$folder"/python3 "$folder"/python3.[1-9][0-9]; do
            "$python" -c 'import ensurepip, sys, sysconfig
v = sys.version_info
if v >= (3, 11) and v.releaselevel == "final" and not sysconfig.get_config_var("Py_GIL_DISABLED"):
    print("%03d%03d %s" % (v.minor, v.micro, sys.executable))' 2>/dev/null </dev/null || true
        done
    done | sort | tail -n 1 | cut -d ' ' -f 2-
}

if [ ! -x .venv/bin/pip ]; then
    python=${PYTHON:-$(newest_python)}
    if [ -z "$python" ]; then
        echo "jaxgene needs Python 3.11 or newer, with its venv module. Install one, or set PYTHON." >&2
        exit 2
    fi
    "$python" -m venv .venv
fi
# That file needs only the standard library. -P keeps its neighbours from hiding modules of that.
cuda=$(.venv/bin/python -P jaxgene/sim/machine/nvidia.py)
echo "Installing jaxgene[$1]${cuda:+ and $cuda} with $(.venv/bin/python --version)..."
# Compiling every installed module takes a minute, and few are ever imported.
.venv/bin/pip install --no-compile --quiet --disable-pip-version-check --editable ".[$1]" ${cuda:+"$cuda"}
