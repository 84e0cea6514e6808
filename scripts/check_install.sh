#!/usr/bin/env bash
# Builds the wheel, installs it into a new environment outside the checkout, and runs both ways in.
# The dependencies are borrowed from .venv, so that this takes seconds.
# Usage: scripts/check_install.sh [MODEL]    (one with the style pos; default: the shipped yelp)
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
package=mask_transformer_plugin
model=yelp
[[ $# == 0 ]] || model=$(cd "$1" && pwd)
"$root/scripts/setup.sh"
unset PYTHONPATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# From a copy, since setuptools would pack whatever an earlier build left in build/.
mkdir source
cp -R "$root"/{setup.py,pyproject.toml,MANIFEST.in,LICENSE,$package} source
"$root/.venv/bin/python" -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir dist ./source

"$root/.venv/bin/python" -m venv --without-pip env
site_packages() { "$1/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }
site=$(site_packages env)
for entry in "$(site_packages "$root/.venv")"/*; do
  case ${entry##*/} in
    *mask_transformer* | *.pth | __pycache__) ;;
    fairseq) cp -Rp "$entry" "$site" ;; # through a link, --user-dir would find the package beside .venv's
    *) ln -s "$entry" "$site" ;;
  esac
done
env/bin/python -m pip install --quiet --disable-pip-version-check --no-deps --no-compile dist/*.whl
diff -rq -x __pycache__ "source/$package" "$site/$package" # no file is left out of the wheel

cat >"$site/check_origin.py" <<'PYTHON'
import atexit, os, sys

@atexit.register
def check():
    for name in ("mask_transformer_plugin", "_mask_transformer_hook"):
        origin = os.path.realpath(sys.modules[name].__file__) if name in sys.modules else "nowhere"
        if not origin.startswith(os.path.realpath(sys.prefix) + os.sep):
            print(f"error: {name} came from {origin}, not from the wheel", file=sys.stderr, flush=True)
            os._exit(1)
PYTHON
echo "import check_origin" >"$site/check_origin.pth"

source="The soup was cold and the waiter was rude."
transferred=$(echo "$source" | env/bin/mask-transformer transfer --model "$model" --to pos)
echo "$source -> $transferred"
if [[ -z $transferred || $transferred == "$source" ]]; then
  echo "error: the sentence was not transferred" >&2
  exit 1
fi

env/bin/python "$root/.venv/bin/fairseq-train" "$root/tests/stored/v1/prepared" --user-dir $package \
  --task masked_style_transfer --arch mask_transformer_small --embed-dim 16 --ffn-dim 16 \
  --batch-size 8 --valid-transfers 4 --max-update 2 >train.log 2>&1 || { cat train.log >&2; exit 1; }
test -f checkpoints/checkpoint_last.pt
echo "The wheel works: mask-transformer transferred a sentence, and fairseq-train made two updates."
