"""Region proposals, as the Arm Compute Library and Caffe2 generate them."""

from dataclasses import dataclass
from typing import Annotated, Literal

from layerloom.core.arrays import format_shape
from layerloom.core.layers.base import Layer, Port
from layerloom.core.layers.detection import LARGEST_SIDE, require_anchors, require_few, require_map
from layerloom.core.program.boxes.proposals import ProposalRule
from layerloom.core.program.builder import Builder, MismatchError
from layerloom.core.program.values import Value
from layerloom.core.settings import Setting


@dataclass(frozen=True)
class GenerateProposals(Layer):
    """Turns a score and a correction for every anchor into a short list of boxes, best first. It has no gradient.

    A proposal is its sample's place in the batch, then x1, y1, x2, y2. The count says how many rows hold one.
    """

    kind = "generate-proposals"
    title = "Generate proposals"
    family = "Detection"
    stem = "proposals"
    keywords = "detect region rpn faster r-cnn suppression nms top-k box"
    when_to_use = (
        "Use it to find where objects may be, whatever they are. Feed it from two 1×1 convolutions, of 1 and 4 "
        "channels for each anchor, and wire it to a Proposal loss."
    )
    formula = (
        "centre = anchor's centre + (dx · w, dy · h), size = (w · exp(dw), h · exp(dh))\n"
        "then clip to the picture, drop small boxes, rank by score, and suppress overlaps"
    )

    post_nms_top_n: Annotated[
        int,
        Setting("The most proposals to give. 0 or less gives all.", label="Most proposals", tip="100 to 300 is usual."),
    ] = 300
    pre_nms_top_n: Annotated[
        int,
        Setting(
            "How many of the best candidates enter suppression. 0 or less lets in all.",
            label="Most candidates",
            tip="Lower it to save time on a large map.",
        ),
    ] = 6000
    nms_threshold: Annotated[
        float,
        Setting(
            "Of two boxes that overlap by more than this, the weaker goes.",
            minimum=0,
            maximum=1,
            label="Overlap",
            tip="Lower it for fewer boxes on each object.",
        ),
    ] = 0.7
    min_size: Annotated[
        float,
        Setting(
            "The shortest side that a box may have, in pixels of the picture before it was resized.",
            minimum=0,
            label="Smallest side",
            tip="Keep it well below the smallest object's.",
        ),
    ] = 16.0
    im_scale: Annotated[
        float,
        Setting(
            "The factor by which the picture was resized for the network. Only the smallest side uses it.",
            above=0,
            label="Picture scale",
            tip="Fitting the network to the data sets it.",
        ),
    ] = 1.0
    im_width: Annotated[
        float | Literal["auto"],
        Setting(
            "The width to clip boxes to. “auto” is that of the network's input.",
            above=0,
            maximum=LARGEST_SIDE,
            label="Picture width",
            tip="Set it if the network's input is not the picture.",
        ),
    ] = "auto"
    im_height: Annotated[
        float | Literal["auto"],
        Setting(
            "The height to clip boxes to. “auto” is that of the network's input.",
            above=0,
            maximum=LARGEST_SIDE,
            label="Picture height",
            tip="Set it if the network's input is not the picture.",
        ),
    ] = "auto"
    spatial_scale: Annotated[
        float | Literal["auto"],
        Setting(
            "The map's size ÷ the picture's, which is 1 ÷ the stride.",
            minimum=1 / LARGEST_SIDE,
            tip="Set it if the network's input is not the picture.",
        ),
    ] = "auto"
    correct_transform_coords: Annotated[
        bool,
        Setting(
            "Take a pixel off each box's far corner, so that no correction gives the anchor back.",
            label="Exact corners",
            tip="Leave it off for weights from Caffe2 or the Arm Compute Library.",
        ),
    ] = False

    @property
    def input_ports(self) -> tuple[Port, ...]:
        return Port("scores"), Port("deltas"), Port("anchors")

    @property
    def output_ports(self) -> tuple[Port, ...]:
        return Port("proposals"), Port("scores"), Port("count", "count")

    @property
    def summary(self) -> str:
        return f"best {self.post_nms_top_n:,}" if self.post_nms_top_n > 0 else "all"

    def lower(self, program: Builder, *inputs: Value) -> tuple[Value, ...]:
        scores, deltas, anchors = inputs
        require_map(scores)
        require_anchors(anchors, 2)
        count, (_, rows, columns) = anchors.shape[0], scores.shape
        for port, (x, each) in enumerate(((scores, 1), (deltas, 4))):
            if x.shape != (wanted := (each * count, rows, columns)):
                needs = f"{format_shape(wanted)}: {each} for each of its {count:,} anchors in each cell"
                raise MismatchError(needs, "Change the channels before it, or the anchors.", port)
        require_few(scores.size)
        picture = program.picture(scores)
        height = picture[0] if self.im_height == "auto" else self.im_height
        width = picture[1] if self.im_width == "auto" else self.im_width
        stride = max(height / rows, width / columns) if self.spatial_scale == "auto" else 1 / self.spatial_scale
        limits = self.pre_nms_top_n, self.post_nms_top_n, self.nms_threshold, self.min_size * self.im_scale
        rule = ProposalRule(width, height, stride, *limits, self.correct_transform_coords)
        return program.propose(scores, deltas, anchors, rule)
