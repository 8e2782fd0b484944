"""Refusals that concern data."""

from layerloom.core.data.tables.table import Table
from layerloom.core.errors import LayerloomError


class DataError(LayerloomError):
    """Data that can't be read, or can't be used for what was asked."""


class DataMissingError(DataError):
    """The data is not where it was. `source` is where it was looked for."""

    def __init__(self, message: str, source: str = "") -> None:
        super().__init__(message)
        self.source = source


class TableError(DataError):
    """A table that was read, but is no data set until `setting`, a field of `DataRecipe`, is changed."""

    def __init__(self, message: str, table: Table | None = None, setting: str | None = None) -> None:
        super().__init__(message)
        self.table, self.setting = table, setting
