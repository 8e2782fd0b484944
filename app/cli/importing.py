"""`layerloom import`."""

import click


@click.command("import")
def import_network() -> None:
    raise NotImplementedError
