"""Networks to start from, and fitting one to other data."""

from layerloom.core.templates.anchors import fit_anchors
from layerloom.core.templates.catalogue import describe_template, from_template, template_data, template_names
from layerloom.core.templates.fitting import fit_to_data
from layerloom.core.templates.proposal import propose_template

__all__ = [
    "describe_template",
    "fit_anchors",
    "fit_to_data",
    "from_template",
    "propose_template",
    "template_data",
    "template_names",
]
