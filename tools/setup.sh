#!/usr/bin/env bash
# Makes .venv on top of a Python that has GNU Radio, installing GNU Radio first if none has.
set -euo pipefail
cd "$(dirname "$0")/.."

apt_install() {
    if ! command -v apt-get >/dev/null; then
        echo "Install $* with your package manager, or activate radioconda, and try again." >&2
        exit 1
    fi
    local sudo=()
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    echo "Installing from the distribution with ${sudo[*]:+sudo }apt-get: $*"
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

python_with_gnuradio() {
    for python in ${PYTHON:+"$PYTHON"} ${CONDA_PREFIX:+"$CONDA_PREFIX/bin/python"} \
        python3 /usr/bin/python3; do
        # An active environment cannot be the base of another, so ask for the Python under it.
        base=$("$python" -c 'import sys; print(sys._base_executable)' 2>/dev/null) || continue
        if "$base" -c 'import gnuradio.gr' 2>/dev/null; then
            echo "$base"
            return
        fi
    done
    return 1
}

if ! python=$(python_with_gnuradio); then
    echo "No Python here has GNU Radio."
    apt_install gnuradio gir1.2-gtk-3.0 python3-venv  # Companion needs GTK, but only recommends it
    python=$(python_with_gnuradio)
fi
"$python" -c 'import ensurepip' 2>/dev/null || apt_install python3-venv

if ! .venv/bin/python -c 'import gnuradio.gr, pip' 2>/dev/null; then
    echo "Making .venv from $python"
    "$python" -m venv --clear --system-site-packages .venv
fi

# GNU Radio's bindings need the NumPy that came with them. All other versions are locked.
numpy=$("$python" -c 'import numpy; print(numpy.__version__)')
echo "Installing gr-paralimr and its Python packages; PyTorch is a large download"
install=(.venv/bin/python -m pip install --quiet --disable-pip-version-check
    --constraint tools/constraints.txt "numpy==$numpy")
# The build tools come first, since an isolated build would take their newest versions.
"${install[@]}" hatchling editables
"${install[@]}" --no-build-isolation --editable '.[dev]'
# pip compiles every package but an editable one, and some containers never keep bytecode.
.venv/bin/python -m compileall -q gr-paralimr python_training
