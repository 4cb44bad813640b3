"""Waitress, as KCBoard sets it up."""

import socket
import sys
from typing import Any

import waitress
from django.conf import settings

from kcboard.serving.pausing import ImpatientChannel
from kcboard.serving.pools import Pools

_ROOM_FOR_FORM_FIELDS = 2**20


def web_server(application: Any, listener: socket.socket) -> Any:
    proxy: dict[str, Any] = {
        "trusted_proxy": settings.TRUSTED_PROXY,
        "trusted_proxy_headers": {"x-forwarded-for", "x-forwarded-proto"},
    }
    server = waitress.create_server(
        application,
        sockets=[listener],
        threads=16,
        connection_limit=200,  # Room beside full pools, and under the 256 open files that macOS allows.
        channel_request_lookahead=1,  # Lets a request see that its client has gone.
        recv_bytes=2**18,
        max_request_body_size=settings.MAX_UPLOAD_BYTES + _ROOM_FOR_FORM_FIELDS,
        outbuf_overflow=sys.maxsize,  # Answers never go through the disk, which may be full.
        ident="KCBoard",
        **(proxy if settings.HTTPS else {}),
    )
    server.channel_class = ImpatientChannel
    server.task_dispatcher = Pools(server.task_dispatcher, server.adj.trusted_proxy)
    return server
