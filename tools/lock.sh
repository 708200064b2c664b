#!/usr/bin/env bash
# Rewrites tools/constraints.txt with the newest versions that suit every supported system. Needs uv.
# Run `make test` before committing the result.
set -euo pipefail
cd "$(dirname "$0")/.."

# NumPy is left out, as it must be GNU Radio's own. All else has to work with the oldest of those.
limits='numpy==1.24.2; python_version < "3.12"
numpy==1.26.4; python_version == "3.12"'
uv pip compile pyproject.toml --extra dev --constraints <(echo "$limits") --upgrade \
    --universal --python-version 3.10 --no-emit-package numpy --no-annotate \
    --custom-compile-command "bash tools/lock.sh" --quiet --output-file tools/constraints.txt
