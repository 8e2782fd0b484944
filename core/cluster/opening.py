"""The ways in, which import Dask only once it is known to be there."""

from contextlib import closing
from threading import Event
from typing import TYPE_CHECKING

from layerloom.core.cluster.errors import ClusterError
from layerloom.core.cluster.site import Site
from layerloom.core.cluster.status import WorkerStatus
from layerloom.core.data.dataset import Dataset, Split
from layerloom.core.extras import require_extra

if TYPE_CHECKING:
    from layerloom.core.cluster.connection import Cluster
    from layerloom.core.cluster.crew import Crew


def open_cluster(site: Site, stop: Event | None = None) -> "Cluster":
    require_extra("cluster")
    from layerloom.core.cluster.connection import Cluster

    return Cluster(site, stop)


def open_crew(site: Site, data: Dataset | None, stop: Event | None = None) -> "Crew":
    """Raises `ClusterError` if the cluster has workers, and none of them can train."""
    require_extra("cluster")
    from layerloom.core.cluster.crew import Crew
    from layerloom.core.cluster.parcel import Parcel

    parcel = Parcel(data and Dataset(data.schema, Split(data.train.inputs, data.train.targets, data.train.rows)))
    crew = Crew(open_cluster(site, stop), parcel)
    try:
        crew.cluster.wait(crew.greet(any))
        if obstacle := crew.obstacle():
            raise ClusterError(obstacle)
    except BaseException:
        crew.close()
        raise
    return crew


def survey(site: Site, stop: Event | None = None) -> list[WorkerStatus]:
    """The connection test: all that a run would check, for each worker."""
    with closing(open_crew(site, None, stop)) as crew:
        crew.cluster.wait(crew.greet(all))
        return crew.statuses()
