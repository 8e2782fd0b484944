"""The first contact with a scheduler, and words on why it failed."""

import asyncio
import ssl
import time

from distributed import Security
from distributed.comm.core import connect

from layerloom.core.cluster.site import Site

CONNECT_SECONDS = 4.0  # for the first sign of life; whatever has given one may be slow
_GLANCE_SECONDS = 0.05


async def knock(address: str, security: Security) -> None:
    """Raises unless Dask answers there. Time in which this process was kept from running doesn't count."""
    glances, enough = 0, CONNECT_SECONDS / _GLANCE_SECONDS
    while True:
        began = time.monotonic()
        # Dask gives up a little sooner, since its error has the cause.
        attempt = asyncio.ensure_future(
            connect(address, 0.9 * CONNECT_SECONDS, **security.get_connection_args("client"))
        )
        while not attempt.done() and glances < enough:
            await asyncio.wait([attempt], timeout=_GLANCE_SECONDS)
            glances += 1
        if attempt.cancel():
            raise TimeoutError
        was_starved = glances < enough / 2 and time.monotonic() - began > 0.9 * CONNECT_SECONDS
        if not (attempt.exception() and was_starved):
            attempt.result().abort()
            return


def explain(site: Site, error: Exception) -> str:
    causes: list[BaseException] = [error]
    while cause := causes[-1].__cause__:
        causes.append(cause)
    words = str(causes[-1]) or type(causes[-1]).__name__
    if site.workers:
        return f"The workers could not be started on this computer: {words}"
    if any(isinstance(cause, ssl.SSLError | FileNotFoundError) or "TLS" in str(cause) for cause in causes) or (
        "encryption" in words
    ):
        return f"No secure connection could be made to {site.cluster}. Check Dask's TLS settings. ({words})"
    return (
        f"No Dask scheduler answers at {site.cluster}. Check the address and its tcp:// or tls://, "
        "that “dask scheduler” is running there, and that no firewall is in the way."
    )
