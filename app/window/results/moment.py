"""The network that the page is about, and what a reader should be warned of."""

from dataclasses import dataclass, replace

from layerloom.app.window.document import Document
from layerloom.app.window.stage import Stage
from layerloom.core.data.dataset import Dataset, Split
from layerloom.core.graph.analysis import analyse
from layerloom.core.model import Model
from layerloom.core.prediction.inference import bare_schema
from layerloom.core.project import Project
from layerloom.core.results.boxes import BoxResults
from layerloom.core.results.classes import ClassResults
from layerloom.core.results.network import Network
from layerloom.core.weights import fitting_weights
from layerloom.core.wording import counted
from layerloom.widgets.results.judged import Judged
from layerloom.widgets.views.scene import Subject

_FEW_SAMPLES = 30


@dataclass(frozen=True, eq=False)
class Moment:
    """With no `network`, `obstacle` says why. `has_other_data` means that the weights were made for another task."""

    subject: Subject
    step: int | None
    network: Network | None
    obstacle: str = ""
    has_other_data: bool = False

    @classmethod
    def of(cls, stage: Stage, document: Document) -> "Moment":
        subject, trained_with = stage.subject, document.project.schema
        analysis, schema = subject.analysis, subject.data.schema if subject.data else trained_with
        if analysis.errors and schema:
            analysis = analyse(analysis.graph, schema)  # the data may fit once it is in the weights' own terms
        if not analysis.graph.nodes:
            return cls(subject, None, None, "Draw a network and train it, and this page shows how well it does.")
        if analysis.errors:
            problem = analysis.errors[0].message
            return cls(subject, None, None, f"The network can't run yet. {problem} Put that right on the Network page.")
        network = Network(analysis, schema or bare_schema(analysis), subject.weights, subject.seed)
        other = stage.shows_document and trained_with is not None and schema != trained_with
        return cls(subject, stage.step, network, has_other_data=other)

    @property
    def data(self) -> Dataset | None:
        return self.subject.data

    def model(self, project: Project) -> Model | None:
        """Without weights, for reading samples as this network takes them."""
        if not self.network:
            return None
        schema = self.data.schema if self.data else project.schema
        return Model(replace(project, graph=self.network.analysis.graph, schema=schema))

    def has_setting_of(self, subject: Subject) -> bool:
        """Whether they differ in their weights at most."""
        own = self.subject
        return own.analysis is subject.analysis and own.data is subject.data and own.seed == subject.seed

    def warnings(self, judged: Judged | None) -> list[str]:
        found = [about_weights] if (about_weights := self._weights_warning()) else []
        if not judged:
            return found
        results = judged.results
        if results.unanswered:
            found.append(f"{counted(results.unanswered, 'sample')} got NaN or infinity for an answer.")
        # While moments go by, a warning that came and went would shake the page.
        elif not found and self.step is None and len(results) >= _FEW_SAMPLES and not _beats_guessing(judged):
            found.append("The network does not clearly beat giving the same answer every time.")
        return found + self._split_warnings(judged.split, len(results))

    def box_warnings(self, results: BoxResults | None) -> list[str]:
        found = self.warnings(None)
        if results and results.survey.unanswered:
            found.append(f"{counted(results.survey.unanswered, 'picture')} got NaN or infinity for an answer.")
        return found + (self._split_warnings(results.survey.split, int(results.true.sum())) if results else [])

    def _split_warnings(self, split: Split, size: int) -> list[str]:
        if self.data and split is self.data.train:
            return ["The network learns from these very samples, so they flatter it. Judge it on others."]
        return ["With so few samples, these figures are rough."] if size < _FEW_SAMPLES else []

    def _weights_warning(self) -> str:
        assert self.network
        analysis = self.network.analysis
        held = fitting_weights(analysis, self.network.weights)
        weighted = [node for node in analysis.network if analysis.facts[node.id].weights]
        untrained = [f"“{node.name}”" for node in weighted if node.id not in held]
        if self.step == 0:
            return "This is the network before the run's first step."
        if untrained and len(untrained) == len(weighted):
            return "The network is untrained, so these answers are chance. Press Train, and watch them improve."
        if untrained:
            some = ", ".join(untrained[:3]) + (f" and {len(untrained) - 3} more" if len(untrained) > 3 else "")
            return f"Not trained yet: {some}. These answers mean little until you train again."
        if weighted and self.has_other_data:
            return "The weights were trained on data of another kind, so these answers mean little. Train afresh."
        return ""


def _beats_guessing(judged: Judged) -> bool:
    results = judged.results
    if isinstance(results, ClassResults):
        return results.interval[0] > results.baseline
    return results.errors(judged.value).r2 > 0
