"""Downloads that outlast a passing fault, and whose errors never quote the address."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http.client import responses
from time import monotonic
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


def download(location: Location, limit: int) -> bytes:
    """The unpacked content. It stops soon after the limit, so that the caller can tell that there was more."""
    if REDACTED in location.written:
        raise InputError(
            f"{redacted(location.written)} was saved without what may be a key or a password, and the run's spec file "
            "does not give it. Set this source's path, as with --set data.target.path=URL. "
            "Or write that part as ${KEY} in the spec, set the variable KEY, and run the spec again."
        )
    return request(location, limit).content


class Reply(NamedTuple):
    content: bytes
    headers: Mapping[str, str]
    unchanged: bool  # the answer to a conditional request


def request(location: Location, limit: int, headers: Mapping[str, str] | None = None, patient: bool = True) -> Reply:
    """One that is not `patient` is tried once, and waits a third as long."""
    attempts, silence = (ATTEMPTS, TIMEOUT) if patient else (1, TIMEOUT / 3)
    retrying = Retrying(
        retry=retry_if_exception(_may_pass), stop=stop_after_attempt(attempts), wait=_pause, reraise=True
    )
    try:
        address = filled_in(location.written, expanded)
    except ValueError as error:
        raise InputError(f"{location}: {error}.") from None
    try:
        sent = {"User-Agent": "freight", **(headers or {})}
        with _unlogged(), httpx2.Client(headers=sent, timeout=silence, follow_redirects=True) as client:
            return retrying(_attempt, client, address, limit, 4 * silence)
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
        raise InputError(f"{location} could not be downloaded: {_reason(error, attempts)}") from None


def _attempt(client: httpx2.Client, address: str, limit: int, seconds: float) -> Reply:
    content, deadline = bytearray(), monotonic() + seconds
    with client.stream("GET", address) as reply:
        if reply.status_code == httpx2.codes.NOT_MODIFIED and any(name.startswith("if-") for name in client.headers):
            return Reply(b"", reply.headers, unchanged=True)
        for chunk in reply.raise_for_status().iter_bytes():
            content += chunk
            if len(content) > limit:
                break
            if monotonic() > deadline:
                raise TimeoutError
    return Reply(bytes(content), reply.headers, unchanged=False)


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, httpx2.HTTPStatusError):
        return error.response.status_code in (408, 429) or error.response.is_server_error
    return isinstance(error, httpx2.TimeoutException | httpx2.NetworkError | httpx2.RemoteProtocolError)


def _pause(attempt: RetryCallState) -> float:
    """The seconds until the next attempt: more each time, or as many as the server asks."""
    error = attempt.outcome.exception() if attempt.outcome else None
    asked = error.response.headers.get("Retry-After", "") if isinstance(error, httpx2.HTTPStatusError) else ""
    return min(float(asked) if asked.isdecimal() else FIRST_PAUSE * 2.0 ** (attempt.attempt_number - 1), LONGEST_PAUSE)


def _reason(error: Exception, attempts: int) -> str:
    """Why it failed, in words of our own, since the library's and the server's may hold the key."""
    tried = f"It was tried {attempts} times. " if attempts > 1 else ""
    advice = f"{tried}Try again later." if _may_pass(error) else "Check the address."
    match error:
        case httpx2.HTTPStatusError(response=reply):
            if reply.status_code in (401, 403):
                advice = "Check the key or the password."
            return f"the server answered {reply.status_code} {responses.get(reply.status_code, 'Error')}. {advice}"
        case httpx2.TimeoutException() | TimeoutError():
            return "it timed out. Try again later."
        case httpx2.ConnectError() | OSError():
            return f"there is no connection ({error}). Check the address and the network."
        case httpx2.ProxyError():
            return "the proxy refused it. Check HTTPS_PROXY and NO_PROXY."
        case httpx2.NetworkError() | httpx2.RemoteProtocolError() | httpx2.DecodingError():
            return f"the download broke off, or came damaged. {advice}"
        case httpx2.TooManyRedirects():
            return f"the server redirects it without end. {advice}"
    return f"it is not a valid address. {advice}"


@contextmanager
def _unlogged() -> Iterator[None]:
    """The library logs each address whole, which a script's own logging would then print."""

    def nothing(_record: logging.LogRecord) -> bool:
        return False

    loggers = [logging.getLogger(name) for name in ("httpx2", "httpcore2.http11")]
    for logger in loggers:
        logger.addFilter(nothing)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(nothing)
