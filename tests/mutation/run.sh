#!/bin/sh
# Mutates the reference engine's pause and resume code in a new scratch folder. See docs/mutation-testing.md.
# Usage: tests/mutation/run.sh FOLDER [arguments of `mutmut run`]
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
mkdir "$1"
cd "$1"
shift
cp -R "$root/harness/loopcheck" "$root/strategies/loopcheck_strategies" "$root/reference_engine/loopcheck_engine" .
cp "$root/tests/mutation/judge.py" .
cp "$root/tests/mutation/mutmut.toml" pyproject.toml
mutmut run "$@"
mutmut results
