"""Requests to the REST API, with every failure as a `KCBoardError`."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import httpx

_BREAKS = (httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError)
_PAUSES_SECONDS = (0.2, 1.0)
_ABOUT_TOKENS = "Pass a valid one as `token`, or set KCBOARD_TOKEN. Your Account page creates a new one."


class KCBoardError(Exception):
    """`detail` says what went wrong. `status` is the HTTP status, if the server refused a request."""

    def __init__(self, detail: str, status: int | None = None) -> None:
        super().__init__(detail)
        self.detail, self.status = detail, status


class _BrokenConnectionError(KCBoardError):
    """The server may or may not have got the request."""


class Connection:
    def __init__(self, url: str, token: str, timeout: float) -> None:
        self.url, self.timeout = url.strip().rstrip("/").removesuffix("/api"), timeout
        token = token.strip()
        # Neither message quotes the value, which may be the token. The HTTP library's own would.
        if not re.match(r"https?://[^/@?#]+(/|$)", self.url, re.IGNORECASE):
            raise KCBoardError("The server's URL must look like https://host or http://host:8000.")
        if not re.fullmatch(r"[!-~]*", token):
            raise KCBoardError(f"The token has a space or a character that no token has. {_ABOUT_TOKENS}")
        headers = {"Authorization": f"Token {token}"} if token else {}
        self._http = httpx.Client(headers=headers, timeout=timeout, follow_redirects=False)

    def close(self) -> None:
        self._http.close()

    def json(self, method: str, path: str, **options: Any) -> Any:
        response = self._answer(method, path, **options)
        try:
            return None if response.status_code == httpx.codes.NO_CONTENT else response.json()
        except ValueError:
            raise KCBoardError(f"{self.url} did not answer {path} with JSON. Is it a KCBoard?") from None

    def save(self, path: str, file: Path, query: dict[str, Any]) -> None:
        """A download that breaks off leaves `file` as it was."""
        with (
            self._response("GET", path, params=query) as response,
            TemporaryDirectory(dir=file.parent) as folder,
        ):
            partial = Path(folder, file.name)
            with partial.open("wb") as output:
                output.writelines(response.iter_bytes())
            partial.replace(file)

    def _answer(self, method: str, path: str, **options: Any) -> httpx.Response:
        """Asks again if the connection breaks. The key keeps the server from acting twice."""
        headers = {} if method == "GET" else {"Idempotency-Key": str(uuid4())}
        pauses = list(_PAUSES_SECONDS)
        while True:
            try:
                with self._response(method, path, headers=headers, **options) as response:
                    response.read()
                return response
            except _BrokenConnectionError:
                if not pauses:
                    raise
                time.sleep(pauses.pop(0))

    @contextmanager
    def _response(
        self, method: str, path: str, params: dict[str, Any] | None = None, **options: Any
    ) -> Iterator[httpx.Response]:
        query = {name: value for name, value in (params or {}).items() if value is not None}
        try:
            url = httpx.URL(f"{self.url}/api/{path.lstrip('/')}").copy_merge_params(query)
            with self._http.stream(method, url, **options) as response:
                if not response.is_success:
                    response.read()
                    raise KCBoardError(self._refusal(response), response.status_code)
                yield response
        except httpx.TimeoutException:
            raise KCBoardError(
                f"{self.url} did not answer within {self.timeout:g} s. Try a longer `timeout`."
            ) from None
        except (httpx.RequestError, httpx.InvalidURL) as error:
            failure = _BrokenConnectionError if isinstance(error, _BREAKS) else KCBoardError
            raise failure(f"Cannot reach {self.url}: {error}. Is the server running there?") from None

    def _refusal(self, response: httpx.Response) -> str:
        if response.status_code == httpx.codes.UNAUTHORIZED:
            return f"The token for {self.url} is missing, wrong or revoked. {_ABOUT_TOKENS}"
        if response.has_redirect_location:
            return f"{response.url} redirects to {response.headers['Location']}. Check the URL and the path."
        try:
            return str(response.json()["detail"])
        except (ValueError, KeyError, TypeError):
            is_plain = response.headers.get("Content-Type", "").startswith("text/plain")
            cause = response.text.strip() if is_plain else ""
            return f"{response.url} answered {response.status_code} {response.reason_phrase}. {cause}".strip()
