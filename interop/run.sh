#!/usr/bin/env bash
# Runs other people's libraries against card-envs, and installs it as its users will.
# Usage: interop/run.sh [CHECK...]      With no check named, runs them all.
set -euo pipefail

CHECKS=(torchrl tianshou rllib minari openspiel lowest install-3.11 install-3.12 install-3.13)
TORCH=torch==2.13.0

cd "$(dirname "$0")/.."
checkout=$PWD
export OMP_NUM_THREADS=1
unset PYTHONDONTWRITEBYTECODE # without bytecode, Ray's processes can start too late for its timeouts

# The path of Python $1, from PATH or from pyenv.
find_python() {
    for python in "python$1" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$1".*/bin/python; do
        "$python" -c 'import sys; print(sys.executable)' 2>/dev/null && return
    done
    echo "Python $1 was not found on PATH or in pyenv" >&2
    return 1
}

# Makes or refreshes the environment of check $1, with the other arguments installed.
prepare() {
    local python
    python=$(find_python 3.11)
    bin=$checkout/.venv-interop/$1/bin
    [ -x "$bin/pip" ] || "$python" -m venv "$bin/.."
    "$bin/pip" install --quiet "${@:2}"
}

# The same, with torch first, so that no other package chooses its version.
prepare_with_torch() {
    prepare "$1" "$TORCH"
    prepare "$1" "$TORCH" "${@:2}"
}

# Trains in library $1, which pip knows as $2.
train() {
    prepare_with_torch "$1" "$2" --editable .
    "$bin/python" "interop/train_$1.py"
}

minari() {
    prepare minari 'minari[create,hdf5]>=0.5,<0.6' --editable .
    "$bin/python" interop/collect_minari.py
}

openspiel() {
    prepare openspiel "$(grep '^open_spiel' experiments/recipes/peers.txt)" --editable .
    "$bin/python" interop/compare_leduc.py
    "$bin/python" interop/compare_equilibria.py
    "$bin/python" interop/compare_classics.py
    "$bin/python" interop/beat_ismcts.py
}

# The whole suite, or the tests in $TESTS, with every dependency but torch at its lowest version.
lowest() {
    local python
    python=$(find_python 3.11)
    "$python" interop/lowest_versions.py | grep -v '^torch==' >"$scratch/lowest.txt"
    prepare_with_torch lowest --constraint "$scratch/lowest.txt" --editable '.[dev]'
    # A cache of its own: two versions of numba would evict each other's.
    CARD_ENVS_CACHE=$bin/../kernels PATH=$bin:$PATH "$bin/python" -m pytest -q ${TESTS:-}
}

# On Python $1, outside the checkout: a wheel of the working tree, then the last commit by git URL.
install() {
    local python home=$scratch/$1
    python=$(find_python "$1")
    "$python" -m venv "$home"
    "$home/bin/pip" wheel --quiet --no-deps --wheel-dir "$home/dist" .
    cp interop/smoke.py "$home"
    (
        cd "$home"
        export CARD_ENVS_CACHE=$home/kernels
        bin/pip install --quiet --no-compile dist/*.whl
        bin/python smoke.py
        bin/pip uninstall --quiet --yes card-envs
        bin/pip install --quiet --no-compile "git+file://$checkout"
        bin/python smoke.py
        bin/card-envs eval survive greedy random --games 20
    )
}

[ $# -gt 0 ] || set -- "${CHECKS[@]}"
for check in "$@"; do
    if [[ " ${CHECKS[*]} " != *" $check "* ]]; then
        echo "unknown check '$check'. Choose from: ${CHECKS[*]}" >&2
        exit 2
    fi
done

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for check in "$@"; do
    echo "== $check"
    case $check in
    torchrl) train torchrl 'torchrl>=0.15,<0.16' ;;
    tianshou) train tianshou 'tianshou>=2.1,<3' ;;
    rllib) train rllib 'ray[rllib]>=2.61,<3' ;;
    minari | openspiel | lowest) $check ;;
    install-*) install "${check#install-}" ;;
    esac
done
echo "Passed: $*"
