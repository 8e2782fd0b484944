"""A sweep on a thread of its own, which never touches Qt."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from layerloom.app.window.training.engine_start import EngineStart
from layerloom.app.window.training.wording import explain
from layerloom.core.cluster.errors import ClusterError
from layerloom.core.cluster.site import Site
from layerloom.core.data.dataset import Dataset
from layerloom.core.errors import LayerloomError
from layerloom.core.sweeps.store import Sweep

if TYPE_CHECKING:
    from layerloom.core.sweeps.sweeper import Sweeper

_GLANCE_SECONDS = 0.05


class SweepJob:
    """`find` plans the sweep, or gives one to resume. It trains once the `engines` are ready.

    `sweeper` is there once that is done, and `failure` says why it ended, if it shouldn't have.
    """

    def __init__(
        self,
        find: Callable[[], Sweep],
        data: Dataset,
        folders: Sequence[Path],
        site: Site,
        engines: Sequence[EngineStart],
    ) -> None:
        self.data, self.site = data, site
        self.stop = threading.Event()
        self.sweeper: Sweeper | None = None
        self.failure = ""
        self._find, self._folders, self._engines = find, folders, engines
        self._thread = threading.Thread(target=self._run, name="Sweep", daemon=True)
        self._thread.start()

    @property
    def has_ended(self) -> bool:
        return not self._thread.is_alive()

    @property
    def awaits_engine(self) -> bool:
        return not all(engine.is_ready for engine in self._engines)

    def end(self) -> None:
        """Waits until every run has its checkpoint."""
        self.stop.set()
        self._thread.join()

    def _run(self) -> None:
        try:
            from layerloom.core.sweeps.sweeper import Sweeper

            self.sweeper = sweeper = Sweeper(self._find(), self.data, self._folders, self.site, self.stop)
            while self.awaits_engine and not self.stop.wait(_GLANCE_SECONDS):
                if failure := next((engine.failure for engine in self._engines if engine.failure), None):
                    raise LayerloomError(failure)
            if not self.stop.is_set():
                sweeper.run()
        except ClusterError as error:
            self.failure = f"{error} What is done is kept. To go on, choose where to train, then press Resume."
        except Exception as error:  # nobody else would hear of it
            self.failure = explain(error)
