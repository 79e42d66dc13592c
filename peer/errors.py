"""Errors that are somebody's to fix, as opposed to bugs."""


class SwarmixError(Exception):
    """Its message is one line for the user: what is wrong, and what to do about it."""


class InputError(SwarmixError):
    """A file, option or request is at fault. Nothing was changed."""


class NotFoundError(InputError):
    """The request is about something that nobody knows."""


class StorageError(SwarmixError):
    """The peer's directory cannot be read or written."""


class RouterError(SwarmixError):
    """The home router forwards no port. The message is a clause that says why."""


class RefusedError(SwarmixError):
    """Another peer's message is at fault. `reason` is one of a few fixed words, for metrics."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
