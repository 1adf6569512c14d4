#!/bin/sh
# Builds the wheel, and uses it outside the checkout, in a fresh environment of the given Python.
set -eu
python=${1:?usage: scripts/check_package.sh PYTHON}
checkout=$(pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

.venv/bin/python -m build --wheel --outdir "$work" . >/dev/null
cd "$work"
"$python" -m venv env
env/bin/pip install --quiet --disable-pip-version-check jaxgene-*.whl
PATH="$work/env/bin:$PATH"
small="--population 6 --max-spheres 4 --fight-seconds 0.5 --relax-seconds 0.2"

export JAXGENE_CACHE="$work/cache"
jaxgene --version
jaxgene train paper --out run --generations 2 $small
grep -q '"backend": "kernel"' run/run.json
jaxgene train --out brax --generations 1 --physics brax $small
jaxgene fight run dummy --json | python -m json.tool >/dev/null
jaxgene replay run@1 --fight 0 --out fight.html
jaxgene replay run dummy --out fight.mp4
jaxgene show hedgehog --out hedgehog.png >/dev/null
jaxgene studio . --port 0 --no-browser >address &
until grep -q token= address; do kill -0 $! && sleep 0.2; done
python -c "
import sys, urllib.request
page = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sys.argv[1]).read()
assert b'studio/workshop.js' in page and b'view/viewer.js' in page and b'.bench' in page
" "$(grep -o 'http.*' address)"
kill $!
python -c "
from importlib import metadata, resources
from jaxgene.analysis.panels import panel
assert panel(1) and panel(2) and resources.files('jaxgene').joinpath('py.typed').is_file()
assert any(file.name == 'LICENSE' for file in metadata.files('jaxgene'))"

env/bin/pip install --quiet --disable-pip-version-check --force-reinstall --no-deps "git+file://$checkout"
jaxgene train --out run --generations 3 --resume
jaxgene replay run dummy --out fight.npz
echo "The package works on $(python --version)."
