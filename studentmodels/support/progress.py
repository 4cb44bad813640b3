from collections.abc import Callable

Progress = Callable[[float], None]
"""Called often, from any thread, with the share of the work that is done. It may raise to stop the work."""


def ignore_progress(share: float) -> None:
    """The default for callers that show no progress."""
