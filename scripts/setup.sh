#!/usr/bin/env bash
# Makes .venv in this checkout, at the tested versions. Does nothing when nothing has changed.
# Usage: scripts/setup.sh [EXTRA...]    (dev, parquet, plot, pretrained, benchmark, ray; set PYTHON to choose the interpreter)
set -euo pipefail
exec >&2 # the scripts that call this one keep their standard output for results
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
cd "$root"
package=mask_transformer_plugin

wanted=$({ echo "$root"; cat setup.py pyproject.toml scripts/{setup.sh,constraints.txt} $package/_startup_hook.py; } | cksum)
stale=
for part in base "$@"; do
  [[ -x .venv/bin/python && $(cat ".venv/installed-$part" 2>/dev/null) == "$wanted" ]] || stale=1
done
[[ $stale ]] || exit 0

find_python() {
  local is_usable='import ensurepip, os, sys, sysconfig
headers = os.path.join(sysconfig.get_path("include"), "Python.h")
sys.exit(not ((3, 10) <= sys.version_info[:2] <= (3, 13) and os.path.exists(headers)))'
  local candidates=(python3.11 python3.12 python3.10 python3.13 python3 python) # the best tested first
  [[ -z ${PYTHON:-} ]] || candidates=("$PYTHON")
  for candidate in "${candidates[@]}"; do
    if "$candidate" -c "$is_usable" 2>/dev/null; then
      echo "$candidate"
      return
    fi
  done
  echo "error: found no Python 3.10 to 3.13 with its venv module and C headers (tried ${candidates[*]});" \
    "install one (on Debian and Ubuntu: python3-venv and python3-dev), or name it in PYTHON" >&2
  return 2
}

if ! command -v "${CXX:-c++}" >/dev/null; then
  echo "error: fairseq, kenlm and fasttext are built from source and need a C++ compiler; install one"
  exit 2
fi
# An environment that was moved with its checkout still points to the old place.
if [[ ! -x .venv/bin/python ]] || ! grep -qsF "$root/.venv" .venv/bin/pip; then
  python=$(find_python)
  "$python" -m venv --clear .venv
fi

echo "Installing into $root/.venv (about five minutes the first time)"
install() { .venv/bin/python -m pip install --quiet --disable-pip-version-check -c scripts/constraints.txt "$@"; }
install pip setuptools wheel # pip 24.1 and later cannot resolve fairseq's omegaconf
install torch                # first, so that no other package brings another build of it
extras=$(IFS=,; echo "$*")
install --editable ".${extras:+[$extras]}"

# Outside the checkout, `--user-dir mask_transformer_plugin` looks for a real folder beside fairseq.
site_packages=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
ln -sfn "$root/$package" "$site_packages/$package"

.venv/bin/fairseq-train --user-dir $package --help >/dev/null
for part in base "$@"; do echo "$wanted" >".venv/installed-$part"; done
