"""A KCBoard server from scripts and notebooks."""

from kcboard.client.client import Client
from kcboard.client.connection import KCBoardError

__all__ = ["Client", "KCBoardError"]
