"""Where a region-proposal network ends, and is judged against the true boxes."""

from dataclasses import dataclass
from typing import Annotated

from layerloom.core.layers.base import Port
from layerloom.core.layers.detection_losses import DetectionLoss, by_candidate, drawn_anchors
from layerloom.core.program.boxes.objective import ProposalObjective
from layerloom.core.program.builder import Builder, MismatchError
from layerloom.core.program.operations.detection import Constant, Propose
from layerloom.core.program.operations.elementwise import Apply
from layerloom.core.program.values import Value
from layerloom.core.settings import Setting

# Faster R-CNN's smooth L1 is Huber's loss of this width, divided by it.
_SMOOTH_WIDTH = 1 / 9


@dataclass(frozen=True)
class ProposalLoss(DetectionLoss):
    """Ends a region-proposal network: it trains the scores and deltas that feed Generate proposals.

    Anchors are matched to the true boxes by overlap, and each step learns from a random few of them.
    """

    kind = "proposal-loss"
    title = "Proposal loss"
    keywords = "detect region rpn faster r-cnn box output end objectness"
    when_to_use = "Use it in place of an Output, after the first output of Generate proposals."
    formula = (
        "mean over the sampled anchors: binary cross-entropy of the score\n"
        "+ box weight · smooth L1 of the deltas, if the anchor holds a box"
    )

    positive: Annotated[
        float,
        Setting(
            "An anchor that overlaps a box by this much holds it. So does each box's best anchor.",
            above=0,
            maximum=1,
            label="Holds from",
            tip="Lower it if the anchors fit the boxes badly.",
        ),
    ] = 0.7
    negative: Annotated[
        float,
        Setting(
            "An anchor that overlaps every box by less than this holds nothing. Those between are left out.",
            above=0,
            maximum=1,
            label="Empty below",
            tip="Raise it if loose boxes get high scores.",
        ),
    ] = 0.3
    sampled: Annotated[
        int,
        Setting(
            "How many anchors of each picture a step learns from.",
            minimum=1,
            label="Anchors sampled",
            tip="Raise it for pictures with hundreds of objects.",
        ),
    ] = 256
    positive_share: Annotated[
        float,
        Setting(
            "The largest share of those that hold a box.",
            above=0,
            maximum=1,
            label="Share with boxes",
            tip="A half is usual.",
        ),
    ] = 0.5
    box_weight: Annotated[
        float, Setting("How much a box's place and size count.", minimum=0, tip="Raise it if the boxes fit loosely.")
    ] = 1.0

    @property
    def input_ports(self) -> tuple[Port, ...]:
        return (Port("proposals"),)

    @property
    def summary(self) -> str:
        return f"{self.sampled:,} anchors"

    def lower(self, program: Builder, *inputs: Value) -> tuple[()]:
        propose = program.producer(inputs[0])
        if not isinstance(propose, Propose):
            raise MismatchError("the first output of a Generate proposals layer", "Wire it to one.")
        scores, deltas, anchors = propose.inputs
        if not isinstance(program.producer(anchors), Constant):
            raise MismatchError("proposals whose anchors come straight from an Anchors layer", "Wire one to them.")
        drawn = program.producer(scores)
        squashed = isinstance(drawn, Apply) and drawn.function == "sigmoid"
        logits = drawn.x if drawn and squashed else scores
        program.output(
            ProposalObjective,
            loss="region-proposal",
            scores=program.concat([by_candidate(program, deltas, 4), by_candidate(program, logits, 1)], 1),
            prediction=inputs[0],
            width=_SMOOTH_WIDTH,
            weight=self.weight,
            picture=program.picture(scores),
            grids=(propose.grid(drawn_anchors(program, anchors, 0)),),
            box_weight=self.box_weight / _SMOOTH_WIDTH,
            confidence=0.0,
            overlap=propose.rule.overlap,
            most=propose.rule.post_top,
            propose=propose,
            squashed=squashed,
            positive=self.positive,
            negative=self.negative,
            sampled=self.sampled,
            most_positive=max(1, int(self.sampled * self.positive_share)),
        )
        return ()
