"""The errors that are meant for a person to read."""


class LayerloomError(Exception):
    """A refusal. Its message is complete: it names the file, place and cause, and is shown with no traceback."""


class SettingError(LayerloomError, ValueError):
    """A value that a setting does not allow."""


class GraphError(LayerloomError, ValueError):
    """An edit that no graph can hold, or a request to run a graph that has errors."""


class DivergedError(LayerloomError):
    """Training met a loss or a weight that is not finite. `fault` is the part of the message that says which."""

    def __init__(self, message: str, fault: str = "the loss stopped being finite") -> None:
        super().__init__(message)
        self.fault = fault
