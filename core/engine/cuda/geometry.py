"""How work is cut into blocks and threads. It depends on shapes alone, so that results repeat on any card."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tile:
    """A block computes `rows` × `columns` of a product, `depth` terms at a time. A thread has `high` × `wide` of it."""

    rows: int
    columns: int
    depth: int
    high: int
    wide: int

    def count(self, rows: int, columns: int) -> int:
        return -(-rows // self.rows) * -(-columns // self.columns)


@dataclass(frozen=True)
class Geometry:
    """`threads` is a block's, and a power of two. `busy_blocks` are about enough to keep a large card busy.

    A sum is never cut into splits of fewer than `least_terms`.
    """

    threads: int
    busy_blocks: int
    most_blocks: int
    least_terms: int
    tiles: tuple[Tile, ...]

    def tile_for(self, rows: int, columns: int, copies: int) -> Tile:
        """The one that is done soonest, if a thread's time goes with the numbers that it loads and multiplies."""

        def cost(tile: Tile) -> float:
            waves = max(tile.count(rows, columns) * copies / self.busy_blocks, 1)
            return waves * (tile.high * tile.wide + 2 * (tile.high + tile.wide))

        return min(self.tiles, key=cost)

    def splits_for(self, blocks: int, terms: int) -> int:
        """Into how many parts a long sum is cut, to give idle blocks something to do."""
        return max(1, min(2 * self.busy_blocks // blocks, terms // self.least_terms))


CARD = Geometry(
    256, 128, 4096, 64, (Tile(128, 64, 8, 8, 4), Tile(128, 32, 8, 4, 4), Tile(64, 16, 16, 2, 2), Tile(32, 32, 32, 2, 2))
)
# The simulator starts a Python thread for each of these, so it gets the least that still share and wait.
SIMULATED = Geometry(2, 2, 2, 4, (Tile(8, 4, 8, 4, 4), Tile(4, 2, 16, 2, 2)))
