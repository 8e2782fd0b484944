"""The part of `layerloom check` that tests the gradients."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from layerloom.app.cli.output import note_if_compiling, table_text
from layerloom.core.model import Model
from layerloom.core.training.gradient_check import TOLERANCE, check_gradients


def gradient_results(model: Model) -> list[dict[str, Any]]:
    note_if_compiling("float64")
    checks = check_gradients(model.analysis, model.weights, model.project.training.seed)
    return [asdict(check) | {"passed": check.passed} for check in checks]


def gradients_text(results: Sequence[dict[str, Any]]) -> str:
    if not results:
        return "There are no gradients to check: no weight is trainable."
    rows = [
        (_name(each), "passed" if each["passed"] else "FAILED", f"{each['error']:.1e}", f"{each['norm']:.3g}")
        for each in results
    ]
    verdict = gradients_failure(results) or f"All gradients agree with finite differences within {TOLERANCE:g}."
    return f"{table_text(('Weight', 'Gradient', 'Relative error', 'L1 norm'), rows, 2)}\n\n{verdict}"


def gradients_failure(results: Sequence[dict[str, Any]]) -> str | None:
    """A wrong gradient spoils all those before it, so the last one that fails is nearest to the cause."""
    failed = [each for each in results if not each["passed"]]
    if not failed:
        return None
    return (
        f"{len(failed)} of {len(results)} gradients disagree with finite differences. "
        f"The one nearest to the output is that of “{_name(failed[-1])}”."
    )


def _name(result: dict[str, Any]) -> str:
    return f"{result['layer']}.{result['weight']}"
