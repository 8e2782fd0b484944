"""One check of the gradients, on a thread of its own."""

import threading

from layerloom.core.arrays import Weights
from layerloom.core.graph.analysis import Analysis
from layerloom.core.training.gradient_check import WeightCheck, check_gradients


class GradientRun:
    """`results` grows towards `total`. Start it only when the float64 kernels are ready."""

    def __init__(self, analysis: Analysis, weights: Weights, seed: int) -> None:
        self.total = sum(weight.trainable for weight in analysis.program().weights)
        self.results: list[WeightCheck] = []
        self.error: Exception | None = None
        self.is_cancelled = False
        self.thread = threading.Thread(
            target=self._work, args=(analysis, weights, seed), name="Gradient check", daemon=True
        )

    def cancel(self) -> None:
        """It ends after the weight in hand."""
        self.is_cancelled = True

    def _work(self, analysis: Analysis, weights: Weights, seed: int) -> None:
        try:
            for result in check_gradients(analysis, weights, seed):
                if self.is_cancelled:
                    break
                self.results.append(result)
        except Exception as error:  # whatever it is, the window must hear of it
            self.error = error
