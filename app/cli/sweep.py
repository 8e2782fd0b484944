"""`layerloom sweep`."""

import click


@click.command("sweep")
def sweep() -> None:
    raise NotImplementedError
