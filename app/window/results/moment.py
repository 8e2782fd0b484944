"""The network that the page is about, and what a reader should be warned of."""

from dataclasses import dataclass

from layerloom.app.window.document import Document
from layerloom.app.window.stage import Stage
from layerloom.core.data.dataset import Dataset
from layerloom.core.graph.analysis import analyse
from layerloom.core.results.network import Network, bare_schema
from layerloom.core.weights import fitting_weights
from layerloom.widgets.views.scene import Subject

SPLIT_TITLES = {"validation": "Validation", "test": "Test", "train": "Training"}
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

    def has_setting_of(self, subject: Subject) -> bool:
        """Whether they differ in their weights at most."""
        own = self.subject
        return own.analysis is subject.analysis and own.data is subject.data and own.seed == subject.seed

    def warnings(self, split: str | None) -> list[str]:
        """`split` names the samples that the page is judging on, if it is."""
        assert self.network
        analysis, found = self.network.analysis, []
        held = fitting_weights(analysis, self.network.weights)
        weighted = [node for node in analysis.network if analysis.facts[node.id].weights]
        untrained = [f"“{node.name}”" for node in weighted if node.id not in held]
        if self.step == 0:
            found.append("This is the network before the run's first step.")
        elif untrained and len(untrained) == len(weighted):
            found.append("The network is untrained, so these answers are chance. Press Train, and watch them improve.")
        elif untrained:
            some = ", ".join(untrained[:3]) + (f" and {len(untrained) - 3} more" if len(untrained) > 3 else "")
            found.append(f"Not trained yet: {some}. These answers mean little until you train again.")
        elif weighted and self.has_other_data:
            found.append(
                "The weights were trained on data of another kind, so these answers mean little. Train afresh."
            )
        if split == "train":
            found.append("The network learns from these very samples, so they flatter it. Judge it on others.")
        elif split and self.data and len(self.data.splits[split]) < _FEW_SAMPLES:
            found.append("With so few samples, these figures are rough.")
        return found
