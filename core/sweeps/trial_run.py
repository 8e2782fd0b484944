"""The run of one trial on one fold, kept on disk like any other as its stints come in."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from layerloom.core.arrays import Weights
from layerloom.core.cluster.site import DeviceName
from layerloom.core.data.dataset import Dataset
from layerloom.core.errors import LayerloomError
from layerloom.core.graph.analysis import Analysis
from layerloom.core.project import Project
from layerloom.core.runs.reading import Ending, Run, TrialMark
from layerloom.core.runs.recorder import Recorder
from layerloom.core.runs.timeline import size_of
from layerloom.core.sweeps.search import next_report
from layerloom.core.sweeps.stints import Stint, Worked
from layerloom.core.training.figures import Checkpoint
from layerloom.core.weights import starting_weights
from layerloom.core.wording import quote_some

# The first is short, so that the run soon shows. Each ends in a copy of the weights, so a large network's are longer.
FIRST_SECONDS, USUAL_SECONDS, _LONGEST_SECONDS = 1.0, 4.0, 20.0
_BYTES_A_SECOND = 2_000_000
MOST_TIMELINE_BYTES = 10_000_000  # of weights; a hundred runs of a larger network would fill a disk with their moments


class TrialRun:
    def __init__(
        self, mark: TrialMark, name: str, project: Project, data: Dataset, weights: Weights, folders: Sequence[Path]
    ) -> None:
        self.mark, self.project, self.data = mark, project, data
        self.recorder = Recorder(project, folders, trial=mark)
        self.share_done = 0.0
        self._weights = weights
        self._name, self._is_open, self._has_worked = name, False, False
        self._checkpoint: Checkpoint | None = None

    def take_up(self, earlier: Run) -> str:
        """Says how far back it had to go, if that is damaged."""
        try:
            (checkpoint, setback), record = earlier.usable_checkpoint(), earlier.record()
        except LayerloomError as error:
            return f"{error} That run starts again."
        self.recorder.open(checkpoint, record.steps_per_epoch, len(self.data.train), earlier)
        self._checkpoint, self._is_open = checkpoint, True
        return setback

    def next_stint(self, device: DeviceName, *, reports: bool) -> Stint:
        checkpoint, seconds = self._checkpoint, FIRST_SECONDS
        if checkpoint and self._has_worked:
            seconds = min(max(USUAL_SECONDS, size_of(checkpoint.weights) / _BYTES_A_SECOND), _LONGEST_SECONDS)
        report_at = next_report(checkpoint.epochs_done if checkpoint else 0) if reports else None
        return Stint(self.project, {} if checkpoint else self._weights, checkpoint, seconds, report_at, device)

    def take(self, worked: Worked) -> None:
        recorder, checkpoint = self.recorder, worked.checkpoint
        self._checkpoint, self._has_worked = checkpoint, True
        self.share_done = checkpoint.step / (worked.steps_per_epoch * self.project.training.epochs)
        for progress in worked.progress:
            recorder.add(progress)
        has_timeline = size_of(checkpoint.weights) <= MOST_TIMELINE_BYTES
        if has_timeline:
            recorder.timeline.best = worked.best or recorder.timeline.best
        if not self._is_open:
            self._is_open = True
            recorder.open(checkpoint, worked.steps_per_epoch, len(self.data.train))
            if recorder.run:
                with suppress(LayerloomError):  # it then goes by its number
                    recorder.run.rename(self._name)
        for moment in worked.moments if has_timeline else ():
            recorder.add_moment(moment)
        recorder.save(checkpoint)

    def close(self, ending: Ending = "") -> None:
        """With no ending, it has finished."""
        self.recorder.close(ending, finished=not ending)


def weights_for(analysis: Analysis, start: Weights) -> Weights:
    """Refuses a trial in which a frozen layer would lose its weights, and be left with random ones."""
    weights = starting_weights(analysis, {}, start)
    if lost := [node.name for node in analysis.network if node.layer.frozen and node.id in start.keys() - weights]:
        raise LayerloomError(f"With these values, the frozen weights of {quote_some(lost)} no longer fit.")
    return weights
