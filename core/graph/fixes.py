"""Ways to mend a problem. Each is tried before it is offered, so that none fails to work."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from layerloom.core.errors import LayerloomError
from layerloom.core.graph.analysis import Analysis, analyse
from layerloom.core.graph.mending import design, detection, ends, mismatches, wires
from layerloom.core.graph.mending.edits import Fix, Idea
from layerloom.core.graph.problems import Cause, Problem

__all__ = ["Fix", "FixSearch", "fixes_for"]

MOST_FIXES = 3
_MOST_FOLLOW_UPS = 2
_IDEAS: Mapping[Cause, Callable[[Analysis, Problem], Iterable[Idea]]] = {
    "no-input": ends.for_no_input,
    "no-output": ends.for_no_output,
    "input-shape": ends.for_input_shape,
    "no-array": ends.for_spare_end,
    "no-target": ends.for_spare_end,
    "unused-array": ends.for_unused_array,
    "output-size": ends.for_output_size,
    "loss": ends.for_loss,
    "distance-on-classes": ends.for_loss,
    "class-weights": ends.for_class_settings,
    "idle-setting": ends.for_class_settings,
    "mismatch": mismatches.for_mismatch,
    "unwired": wires.for_unwired,
    "stray": wires.for_stray,
    "unusable": design.for_unwanted,
    "last-activation": design.for_unwanted,
    "last-dropout": design.for_last_dropout,
    "linear-pair": design.for_linear_pair,
    "equal-weights": design.for_equal_weights,
    "sigmoid-stack": design.for_sigmoid_stack,
    "remark": design.for_remark,
    "has-boxes": detection.for_has_boxes,
    "needs-boxes": detection.for_needs_boxes,
    "box-classes": detection.for_box_classes,
    "picture-scale": detection.for_picture_scale,
}
# Mending these lets shapes through to layers that had none or others, which may then have problems of their own.
_OPENS_THE_WAY = ("input-shape", "no-array", "no-target")


def fixes_for(analysis: Analysis, problem: Problem) -> tuple[Fix, ...]:
    """The fixes for one of the analysis's problems, best first. It analyses a few graphs, so call it on demand."""
    search = FixSearch(analysis, problem)
    while search.step():
        pass
    return search.fixes


class FixSearch:
    """`fixes_for` in small steps, for a caller that must stay responsive."""

    def __init__(self, analysis: Analysis, problem: Problem) -> None:
        self._trials = _trials(analysis, problem, _MOST_FOLLOW_UPS)
        self._found: list[tuple[tuple[bool, int, int, int], Fix]] = []

    @property
    def fixes(self) -> tuple[Fix, ...]:
        """Best is one that keeps the layers, leaves few of them unused, and leaves few problems."""
        by_title: dict[str, Fix] = {}
        for _, fix in sorted(self._found, key=lambda found: found[0]):
            by_title.setdefault(fix.title, fix)
        return tuple(by_title.values())[:MOST_FIXES]

    def step(self) -> bool:
        """Tries one more idea. False once there are none left."""
        for trial in self._trials:
            if trial:
                idea, fix, after = trial
                left_out = len(after.order) - len(after.network)
                self._found.append(((idea.last_resort, left_out, len(after.errors), len(after.problems)), fix))
            return True
        return False


def _trials(analysis: Analysis, problem: Problem, follow_ups: int) -> Iterator[tuple[Idea, Fix, Analysis] | None]:
    for idea in _IDEAS[problem.cause](analysis, problem) if problem.cause in _IDEAS else ():
        try:
            fix = Fix(idea.title, idea.make(), idea.kind)
        except LayerloomError:  # it needs more than a setting allows, or a wire that can't be
            continue
        after = analyse(fix.graph, analysis.schema, analysis)
        left = _remainder(after, problem)
        if left and idea.is_certain and follow_ups and left.message != problem.message:
            # The layer had a second fault behind the first.
            for trial in _trials(after, left, follow_ups - 1):
                if trial and not trial[0].last_resort:
                    _, more, after = trial
                    title = f"{fix.title}, and {more.title[0].lower()}{more.title[1:]}"
                    fix, left = replace(fix, title=title, graph=more.graph), None
                    break
                yield None
        yield (idea, fix, after) if left is None and _does_no_harm(analysis, after, problem) else None


def _remainder(after: Analysis, problem: Problem) -> Problem | None:
    """What is left of the problem. Several of one cause on no layer are told apart by their words."""
    for other in after.problems_of(problem.layer):
        if other.cause == problem.cause and (problem.layer or other.message == problem.message):
            return other
    return None


def _does_no_harm(before: Analysis, after: Analysis, problem: Problem) -> bool:
    """A problem mustn't merely be hidden behind a new one, and advice mustn't be traded for an error."""
    if not problem.is_error and len(after.errors) > len(before.errors):
        return False
    if problem.cause in _OPENS_THE_WAY:
        return True
    if problem.cause == "mismatch" and problem.layer in after.graph.wiring.nodes and problem.layer not in after.facts:
        return False
    return all(key in after.facts for key in before.facts if key in after.graph)
