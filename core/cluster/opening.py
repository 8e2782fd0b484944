"""The way in, which imports Dask only once it is known to be there."""

from threading import Event
from typing import TYPE_CHECKING

from layerloom.core.cluster.site import Site
from layerloom.core.extras import require_extra

if TYPE_CHECKING:
    from layerloom.core.cluster.connection import Cluster


def open_cluster(site: Site, stop: Event | None = None) -> "Cluster":
    require_extra("cluster")
    from layerloom.core.cluster.connection import Cluster

    return Cluster(site, stop)
