"""Whether a scheduler or a worker has what this computer has. Asking takes no pickle, so any version can answer."""

from collections.abc import Mapping
from typing import Any

from distributed.versions import get_versions

ASKED = ["layerloom"]

# Each package's title, and how many parts of its version must agree.
_PACKAGES = {
    "layerloom": ("Layerloom", None),
    "python": ("Python", 2),
    "distributed": ("Dask", None),
    "numpy": ("NumPy", 1),
}


def mismatch(answer: Mapping[str, Any]) -> str:
    """Words that follow the other's name, or none if all is well."""
    ours, theirs = get_versions(ASKED)["packages"], answer.get("packages", {})
    for package, (title, parts) in _PACKAGES.items():
        own, other = (".".join(str(each.get(package) or "").split(".")[:parts]) for each in (ours, theirs))
        if own != other:
            has = f"has {title} version {other}" if other else f"has no {title}"
            return f"{has}, but this computer has version {own}. Install the same on both, and start it again."
    return ""
