"""How far a run has come, and how fast."""

from layerloom.core.training.figures import Progress

MEMORY = 3.0  # seconds of training over which the speed is smoothed


class Pace:
    def __init__(self, step: int = 0) -> None:
        self.step = step
        self.rate: float | None = None
        self._steps = self._samples = self._seconds = 0.0

    def add(self, progress: Progress) -> None:
        self.step = progress.first_step + len(progress.losses)
        if progress.rates is not None and len(progress.rates):
            self.rate = float(progress.rates[-1])
        kept = MEMORY / (MEMORY + progress.seconds)
        self._steps = self._steps * kept + len(progress.losses)
        self._samples = self._samples * kept + progress.samples
        self._seconds = self._seconds * kept + progress.seconds

    @property
    def samples_per_second(self) -> float | None:
        return self._samples / self._seconds if self._samples and self._seconds else None

    def seconds_left(self, total_steps: int) -> float | None:
        return (total_steps - self.step) * self._seconds / self._steps if self._steps else None
