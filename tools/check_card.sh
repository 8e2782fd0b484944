#!/bin/sh
# On a machine with an NVIDIA card: the CUDA tests at full size, NVIDIA's checkers where installed, and the benchmark.
# Usage: check_card.sh PYTHON
set -eu
cd "$(dirname "$0")/.."
python=$1
export LAYERLOOM_TEST_CARD=1 NUMBA_ENABLE_CUDASIM=0 PYTHONPATH="tests${PYTHONPATH:+:$PYTHONPATH}"

"$python" -c 'import sys; from layerloom.core.engine.devices import devices; sys.exit(devices()[-1].reason)'
"$python" -m pytest tests/core/engine/cuda
if command -v compute-sanitizer >/dev/null; then
    # The engine checks every call's status itself, and the bindings may ask the driver for functions that it lacks.
    for tool in memcheck racecheck synccheck; do
        compute-sanitizer --tool "$tool" --error-exitcode 1 --report-api-errors no \
            "$python" -m pytest -q --timeout 0 tests/core/engine/cuda/test_operations.py
    done
else
    echo "compute-sanitizer, of the CUDA toolkit, is not installed, so memory and races were not checked." >&2
fi
"$python" -m benchmarks.card_speed
