"""The templates' graphs. Each function draws one for the ends that it is given."""

from layerloom.core.templates.networks.plain import lenet5

__all__ = ["lenet5"]
