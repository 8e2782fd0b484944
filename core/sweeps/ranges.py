"""Which settings a sweep varies, and giving a project one trial's values."""

import difflib
import fnmatch
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from layerloom.core.errors import SettingError
from layerloom.core.project import Project
from layerloom.core.settings import Configurable, Field
from layerloom.core.sweeps.values import Span, read_values
from layerloom.core.wording import list_some, quoted

_SPELLINGS = {"optimiser": "optimizer"}


@dataclass(frozen=True)
class Range:
    """A setting of training, or of the `layers` with these ids, which then all take the same value.

    `text` is as it was typed, and `name` is what tables call it.
    """

    name: str
    setting: str
    text: str
    layers: tuple[str, ...] = ()


def make_range(project: Project, setting: str, text: str, layers: Sequence[str] = ()) -> Range:
    names = "+".join(project.graph.node(key).name for key in layers)
    flag = setting.replace("_", "-")
    return Range(f"{names}.{flag}" if layers else flag, setting, text.strip(), tuple(layers))


def named_range(project: Project, name: str, values: str | Iterable[Any]) -> Range:
    """`name` is a training setting or LAYER.SETTING. LAYER may be several, joined by + or matched by *."""
    pattern, _, typed = name.strip().rpartition(".")
    setting = typed.lower().replace("-", "_")
    setting = _SPELLINGS.get(setting, setting)
    layers = _matching(project, pattern, setting) if pattern else _owner_of(project, setting)
    found = make_range(project, setting, "", layers)
    field = field_of(project, found)
    if not isinstance(values, Iterable):
        raise SettingError(f"{found.name}: give a list of values, or text such as “0.001..0.1”.")
    text = values if isinstance(values, str) else "; ".join(field.format(field.check(each)) for each in values)
    return replace(found, text=text.strip())


def field_of(project: Project, chosen: Range) -> Field:
    fields = []
    for owner, title in _owners(project, chosen):
        own = {field.name: field for field in owner.fields()}
        if chosen.setting not in own:
            raise SettingError(f"{title} has no setting {quoted(chosen.setting)}.{_offer(chosen.setting, own)}")
        fields.append(own[chosen.setting])
    return fields[0]


def values_of(project: Project, chosen: Range) -> tuple[str, ...] | Span:
    field = field_of(project, chosen)
    try:
        return read_values(field, chosen.text)
    except SettingError as error:
        raise SettingError(f"{chosen.name}: {error}") from None


def check_ranges(project: Project, ranges: Sequence[Range]) -> None:
    """Refuses a setting that is varied twice, or that could make no difference."""
    seen: set[tuple[str, str]] = set()
    for chosen in ranges:
        values_of(project, chosen)
        if seen & (own := {(layer, chosen.setting) for layer in chosen.layers or ("",)}):
            raise SettingError(f"{chosen.name}: it has two ranges. Give it one.")
        seen |= own
    for chosen in ranges:
        choices = [other for other in ranges if other is not chosen and isinstance(values_of(project, other), tuple)]
        if not _has_effect(project, chosen, choices):
            raise SettingError(f"{chosen.name}: it has no effect with the other settings as they are.")


def with_values(project: Project, ranges: Iterable[Range], values: Mapping[str, str]) -> Project:
    """A layer gets all its changes at once, since some are allowed only together."""
    changes: dict[str, dict[str, Any]] = {}
    for chosen in ranges:
        for key in chosen.layers or ("",):
            field = field_of(project, replace(chosen, layers=(key,) if key else ()))
            changes.setdefault(key, {})[chosen.setting] = field.parse(values[chosen.name])
    graph, training = project.graph, project.training.replace(**changes.pop("", {}))
    for key, own in changes.items():
        graph = graph.replace_layer(key, graph.node(key).layer.replace(**own))
    return replace(project, graph=graph, training=training)


def _has_effect(project: Project, chosen: Range, choices: Sequence[Range]) -> bool:
    def applies(tried: Project) -> bool:
        return any(owner.applies(chosen.setting) for owner, _ in _owners(tried, chosen))

    if applies(project):
        return True
    for other in choices:
        values = values_of(project, other)
        for value in values if isinstance(values, tuple) else ():
            try:
                if applies(with_values(project, [other], {other.name: value})):
                    return True
            except SettingError:
                continue
    return False


def _owners(project: Project, chosen: Range) -> list[tuple[Configurable, str]]:
    if gone := [key for key in chosen.layers if key not in project.graph]:
        raise SettingError(f"{chosen.name}: the network no longer has {'that layer' if len(gone) == 1 else 'those'}.")
    nodes = map(project.graph.node, chosen.layers)
    return [(node.layer, quoted(node.name)) for node in nodes] or [(project.training, "Training")]


def _owner_of(project: Project, setting: str) -> list[str]:
    """A layer needs no naming if it alone has the setting, as an output has its loss."""
    holders = [node for node in project.graph.nodes if setting in node.layer.settings()]
    if setting in project.training.settings() or not holders:
        return []
    if len(holders) > 1:
        raise SettingError(f"Say whose {setting}: {list_some([f'{node.name}.{setting}' for node in holders])}.")
    return [holders[0].id]


def _matching(project: Project, pattern: str, setting: str) -> list[str]:
    nodes = {node.name: node for node in project.graph.nodes}
    found: list[str] = []
    for part in [pattern] if pattern in nodes else pattern.split("+"):
        fitting = [name for name, node in nodes.items() if setting in node.layer.settings()]
        names = [part] if part in nodes else [name for name in fitting if fnmatch.fnmatchcase(name, part)]
        if not names:
            having = f" with a setting {quoted(setting)}" if "*" in part else ""
            raise SettingError(
                f"There is no layer {quoted(part)}{having}. The layers are {list_some(list(nodes), 30)}."
            )
        found += [nodes[name].id for name in names]
    return list(dict.fromkeys(found))


def _offer(typed: str, known: Iterable[str]) -> str:
    flags = [name.replace("_", "-") for name in known]
    if close := difflib.get_close_matches(typed.replace("_", "-"), flags, 1):
        return f" Did you mean “{close[0]}”?"
    return f" Its settings are {', '.join(flags)}." if flags else ""
