"""What can go wrong with a cluster."""

from layerloom.core.errors import LayerloomError


class ClusterError(LayerloomError):
    """The cluster can't be used, or no longer. A trainer that raises it is still at its last whole step."""


class StoppedError(LayerloomError):
    """Someone asked to stop, during a wait for the cluster."""
