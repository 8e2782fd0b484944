"""Decoding and suppressing a YOLO detector's boxes, as source."""

from layerloom.core.formats.exporting.signature import ExportedOutput
from layerloom.core.formats.torch_out.script import Script
from layerloom.core.program.boxes.geometry import LARGEST_GROWTH
from layerloom.core.program.boxes.objective import YoloObjective
from layerloom.core.program.values import Value

_BOXES = f'''class Boxes(nn.Module):
    """From each anchor's centre, size, objectness and classes to rows of x1, y1, x2, y2, confidence and class.

    A grid is its rows, its columns, its stride across and down, and the anchors of its first cell.
    """

    def __init__(self, grids, width, height, reach, confidence, overlap, most):
        super().__init__()
        self.confidence, self.overlap, self.most = confidence, overlap, most
        placed = []
        for rows, columns, stride, anchors in grids:
            stride, anchors = torch.tensor(stride), torch.tensor(anchors)
            cells = torch.cartesian_prod(torch.arange(rows), torch.arange(columns)).flip(1) * stride
            centres = cells[:, None] + (anchors[:, :2] + anchors[:, 2:]) / 2
            parts = torch.broadcast_tensors(centres, anchors[:, 2:] - anchors[:, :2], reach * stride)
            placed.append(torch.cat(parts, 2).flatten(0, 1))
        self.register_buffer("anchors", torch.cat(placed), persistent=False)
        self.register_buffer("corner", torch.tensor([width, height] * 2).float(), persistent=False)

    def forward(self, table):
        centres, sizes, reach = self.anchors.split(2, 1)
        centres = centres + (table[..., :2] - 0.5) * reach
        half = sizes * table[..., 2:4].clamp(max={LARGEST_GROWTH:.7g}).exp() / 2
        boxes = torch.cat([centres - half, centres + half], 2).clamp(min=0).minimum(self.corner)
        chance, classes = table[..., 5:].max(2, keepdim=True)
        return torch.stack([self.suppress(rows) for rows in torch.cat([boxes, table[..., 4:5] * chance, classes], 2)])

    def suppress(self, rows):
        kept = rows.new_tensor([0, 0, 0, 0, 0, -1]).repeat(self.most, 1)
        rows = rows[rows[:, 4] >= self.confidence]
        rows = rows[rows[:, 4].argsort(descending=True, stable=True)]
        count = 0
        for _ in range(self.most):
            if not len(rows):
                break
            best, rows = rows[0], rows[1:]
            if (best[2:4] > best[:2]).all():  # unless it was clipped to nothing
                kept[count] = best
                count += 1
            shared = (rows[:, 2:4].minimum(best[2:4]) - rows[:, :2].maximum(best[:2])).clamp(min=0).prod(1)
            union = (rows[:, 2:4] - rows[:, :2]).prod(1) + (best[2:4] - best[:2]).prod() - shared
            rows = rows[(shared <= self.overlap * union) | (rows[:, 5] != best[5])]
        return kept'''


def yolo_boxes(script: Script, end: ExportedOutput) -> Value:
    objective = end.boxes
    assert isinstance(objective, YoloObjective)
    script.helpers[_BOXES] = None
    script.begin(f"{end.name}_boxes")
    grids = "".join(
        f"    ({grid.rows}, {grid.columns}, {list(map(float, grid.stride[::-1]))}, {grid.anchors.round(5).tolist()}),\n"
        for grid in objective.grids
    )
    height, width = objective.picture
    limits = f"confidence={objective.confidence}, overlap={objective.overlap}, most={end.shape[0]}"
    module = script.module(f"Boxes([\n{grids}], {width=}, {height=}, reach={objective.reach}, {limits})")
    return script.then(f"{module}({{0}})", end.value)
