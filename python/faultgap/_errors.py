"""The command's failures, as exceptions. A broken expectation is not one: it is an answer."""


class Error(Exception):
    """faultgap gave no answer. `key` is the dotted key of the setting at fault, if one is."""

    def __init__(self, message: str, key: str | None = None, hint: str | None = None) -> None:
        super().__init__(message, key, hint)
        self.message = message
        self.key = key
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message} ({self.hint})" if self.hint else self.message


class BadInput(Error, ValueError):
    """The scenario, an option or a folder is at fault."""


class CouldNotFinish(Error, RuntimeError):
    """The request was sound, but the work could not be done."""
