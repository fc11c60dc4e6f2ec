"""Downloads that outlast a passing fault, and whose errors never quote the address or its keys."""

import json
import logging
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from functools import partial
from http.client import responses
from threading import Thread
from typing import NamedTuple

import httpx2
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

from freight.core.contract.addresses import REDACTED, filled_in, redacted
from freight.core.contract.errors import InputError
from freight.core.contract.settings import expanded
from freight.core.spec.location import Location

TIMEOUT = 30  # seconds of silence from a server; one attempt may take four times as long
ATTEMPTS = 4
FIRST_PAUSE = 1.0  # seconds, doubled after each attempt
LONGEST_PAUSE = 60
LONGEST_REFUSAL = 100_000  # bytes that are read of a reply with an error's status


def download(location: Location, limit: int) -> bytes:
    """The unpacked content. It stops soon after the limit, so that the caller can tell that there was more."""
    if REDACTED in location.written:
        raise InputError(
            f"{redacted(location.written)} was saved without what may be a key or a password, and the run's spec file "
            "does not give it. Give this source's `path` with --set. "
            "Or write that part as ${KEY} in the spec, set the variable KEY, and run the spec again."
        )
    return request(location, limit, 4 * TIMEOUT, ATTEMPTS).content


class Reply(NamedTuple):
    content: bytes
    headers: Mapping[str, str]
    unchanged: bool  # the answer to a conditional request


def request(
    location: Location,
    limit: int,
    seconds: float,
    attempts: int = 1,
    headers: Mapping[str, str] | None = None,
    later_pages: int = 0,
) -> Reply:
    """Each attempt has so many seconds with all its redirects, and a server may be silent for a quarter of them.

    `later_pages` counts on from the `page` in the address, or from the first.
    """
    retrying = Retrying(
        retry=retry_if_exception(_may_pass), stop=stop_after_attempt(attempts), wait=_pause, reraise=True
    )
    try:
        address = filled_in(location.written, expanded)
    except ValueError as error:
        raise InputError(f"{location}: {error}.") from None
    try:
        client = httpx2.Client(headers={"User-Agent": "freight", **(headers or {})}, timeout=seconds / 4)
    except Exception:  # All that it has read so far is the environment, and its words would quote a proxy's password.
        raise InputError(
            f"{location} could not be downloaded: the proxy or the certificates that the environment names cannot be "
            "used. Check ALL_PROXY, HTTPS_PROXY and HTTP_PROXY, which begin with http://, https:// or socks5://, and "
            "SSL_CERT_FILE."
        ) from None
    try:
        with _unlogged(), client:
            url = httpx2.URL(address)
            if later_pages:
                url = url.copy_set_param("page", int(url.params.get("page") or 1) + later_pages)
            return retrying(_within, seconds, partial(_attempt, client, url, limit))
    except Exception as error:  # The libraries below this one, as for SOCKS, raise errors of their own.
        reason = location.without_keys(_reason(error, attempts))
        raise InputError(f"{location} could not be downloaded: {reason:.600}") from None


def _within(seconds: float, attempt: Callable[[], Reply]) -> Reply:
    """The library can limit only a silence, so the attempt has a thread. Closing its client ends one that is late."""
    result: Future[Reply] = Future()

    def work() -> None:
        try:
            result.set_result(attempt())
        except BaseException as error:
            result.set_exception(error)

    Thread(target=work, daemon=True).start()
    return result.result(seconds)


class _RefusalError(Exception):
    def __init__(self, reply: httpx2.Response) -> None:
        self.status, self.pause, self.message = reply.status_code, reply.headers.get("Retry-After", ""), ""
        with suppress(httpx2.HTTPError, ValueError, KeyError, TypeError, RecursionError):  # Only an API gives one.
            self.message = " ".join(str(json.loads(_content(reply, LONGEST_REFUSAL))["message"]).split())


def _attempt(client: httpx2.Client, url: httpx2.URL, limit: int) -> Reply:
    """The library would read the body of each redirect that it follows, without a limit."""
    asked = client.build_request("GET", url)
    for _ in range(client.max_redirects + 1):
        with closing(client.send(asked, stream=True)) as reply:
            if reply.is_success:
                return Reply(_content(reply, limit), reply.headers, unchanged=False)
            if reply.status_code == httpx2.codes.NOT_MODIFIED and any(name[:3] == "if-" for name in client.headers):
                return Reply(b"", reply.headers, unchanged=True)
            if not reply.next_request:
                raise _RefusalError(reply)
            asked = reply.next_request
    raise httpx2.TooManyRedirects("")


def _content(reply: httpx2.Response, limit: int) -> bytes:
    content = bytearray()
    for chunk in reply.iter_bytes():
        content += chunk
        if len(content) > limit:
            break
    return bytes(content)


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, _RefusalError):
        return error.status in (408, 429) or error.status >= 500
    return isinstance(error, httpx2.TimeoutException | httpx2.NetworkError | httpx2.RemoteProtocolError)


def _pause(attempt: RetryCallState) -> float:
    """The seconds until the next attempt: more each time, or as many as the server asks."""
    error = attempt.outcome.exception() if attempt.outcome else None
    asked = error.pause if isinstance(error, _RefusalError) else ""
    return min(float(asked) if asked.isdecimal() else FIRST_PAUSE * 2.0 ** (attempt.attempt_number - 1), LONGEST_PAUSE)


def _reason(error: Exception, attempts: int) -> str:
    """Why it failed, without the library's words, which may quote the address."""
    tried = f"It was tried {attempts} times. " if attempts > 1 else ""
    advice = f"{tried}Try again later." if _may_pass(error) else "Check the address."
    match error:
        case _RefusalError(status=status, message=message):
            if status in (401, 403):
                advice = "Check the key or the password."
            answer = f"the server answered {status} {responses.get(status, 'Error')}."
            return f'{answer} It says: "{message}"' if message else f"{answer} {advice}"
        case httpx2.TimeoutException() | TimeoutError():
            return "it timed out. Try again later."
        case httpx2.ConnectError() | OSError():
            return f"there is no connection ({error}). Check the address, the network and any proxy."
        case httpx2.ProxyError():
            return "the proxy refused it. Check HTTPS_PROXY, ALL_PROXY and NO_PROXY."
        case httpx2.NetworkError() | httpx2.RemoteProtocolError() | httpx2.DecodingError():
            return f"the download broke off, or came damaged. {advice}"
        case httpx2.TooManyRedirects():
            return f"the server redirects it without end. {advice}"
        case httpx2.HTTPError() | httpx2.InvalidURL() | ValueError():
            return f"it is not a valid address. {advice}"
    return f"the connection failed ({type(error).__name__}). Check the network and any proxy."


@contextmanager
def _unlogged() -> Iterator[None]:
    """The library logs each address whole, which a script's own logging would then print."""

    def nothing(_record: logging.LogRecord) -> bool:
        return False

    loggers = [logging.getLogger(name) for name in ("httpx2", "httpcore2.http11", "httpcore2.socks")]
    for logger in loggers:
        logger.addFilter(nothing)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(nothing)
