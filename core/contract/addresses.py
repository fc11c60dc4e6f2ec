"""Web addresses: filling in their variables, and keeping their keys and passwords out of what is shown or saved.

A secret that is written out can only be recognised by its place and its shape, so a doubtful value counts as one.
"""

import os
import re
from base64 import b64encode
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import parse_qsl, quote, unquote

REDACTED = "REDACTED"
SHORTEST_KEY = 6  # A shorter one may be part of any word, so it is looked for only as a parameter's whole value.

SCHEME = r"[A-Za-z][A-Za-z0-9+]{1,15}://"
# A password that is written out may hold any of / ? # @. What follows a host's colon is a port, and no password.
ADDRESS = re.compile(
    rf"""(?P<scheme>{SCHEME})
    (?:(?P<login>(?:[^/?\#:\[]*:(?!(?:\d+|\$\{{\w+\}})[/?\#])[^@]*@)?(?:[^/?\#]*@)?)(?<=@))?
    (?P<place>[^?]*)
    (?:\?(?P<query>.*))?""",
    re.VERBOSE | re.DOTALL,
)
VARIABLE = re.compile(r"\$\{\w+\}")
# Sixteen or more letters and digits that alternate, or a UUID.
TOKEN = re.compile(r"(?i)(?<![a-z\d])(?=[a-z\d]{16})[a-z]*\d+[a-z]+\d|[a-f\d]{8}(-[a-f\d]{4}){3}-")
# Twenty letters or digits in a row, or a case that changes again and again, as it does in no name.
SCRAMBLED = re.compile(r"[A-Za-z\d]{20}|([a-z][-_]?[A-Z][a-z]?[-_]?[A-Z]?){4}")
KEY_NAME = re.compile(r"(?i)key(?!word)|token|secret|pass|pw|auth(?!or)|sig|cred|session|^pin$")
SECRET_NAME = re.compile(rf"{KEY_NAME.pattern}|auth|login|user|access|app|api|^code$")  # These only may name one.
PUBLIC_NAME = re.compile(
    r"(?i)(series_?|ce)?ids?|series|symbols?|tickers?|function|format|gid|sheet|file(_?name)?|[sqi]"
)
# Up to eight words, short codes or parts of a date: asia, C5, 2024-01-31.
PLAIN_VALUE = re.compile(r"(([A-Z]?[a-z]{1,11}|[A-Za-z\d]{1,4}|(19|20)\d{6})([-_.,/+ ]|$)){0,8}")
# No word is written so: small letters and digits that alternate, a long run, or a case that changes again and again.
NO_WORD = re.compile(r"[a-z]\d+[a-z]+\d|[A-Za-z\d]{24}|([a-z][A-Z]+[a-z]?){4}")


def filled_in(address: str, expand: Callable[[str], str]) -> str:
    """The address with its variables' values. One in the login or the query is data, so its & or # is quoted."""
    if not (parts := ADDRESS.fullmatch(address)):  # It begins with a variable, which holds the scheme and the host.
        start, mark, query = address.partition("?")
    else:
        login = quote(expand((parts["login"] or "").removesuffix("@")), safe=":%")
        start = f"{parts['scheme']}{login and f'{login}@'}{parts['place']}"
        mark, query = ("", "") if parts["query"] is None else ("?", parts["query"])

    def quoted(variable: re.Match[str]) -> str:
        return quote(expand(variable[0]).strip(), safe="%")  # Some providers hand out keys that are quoted already.

    query = re.sub(r"=[^&]*", lambda value: VARIABLE.sub(quoted, value[0]), query)
    return expand(start + mark + query).strip()


def redacted(address: str) -> str:
    """The address with REDACTED for whatever may be a key or a password. Variables and plain parameters stay."""
    if not (parts := ADDRESS.fullmatch(address)):
        by_variable = VARIABLE.match(address)  # It holds the scheme and the host.
        return redacted(f"http://{address}").removeprefix("http://") if by_variable else address
    login = parts["login"] or ""
    if login and (TOKEN.search(login) or not re.fullmatch(rf"([^:]*:)?{VARIABLE.pattern}@", login)):
        login = f"{REDACTED}@"
    host, *steps = parts["place"].partition("#")[0].split("/")  # A fragment is never sent.
    steps = [REDACTED if _holds_key(step) else step for step in steps]
    query = "" if parts["query"] is None else f"?{_redacted_query(parts['query'].partition('#')[0])}"
    return f"{parts['scheme']}{login}{'/'.join([host, *steps])}{query}"


def shortened(address: str) -> str:
    """For messages and reports: the host and the path alone."""
    parts = ADDRESS.fullmatch(redacted(address))
    return parts["scheme"] + parts["place"] if parts else address.partition("?")[0]


def redacted_text(text: str) -> str:
    """The text with every address in it redacted."""
    return re.sub(rf"{SCHEME}\S*[^\s\"'.,:)\]}}]\}}?", lambda found: redacted(found[0]), text)


def redacted_values(value: Any) -> Any:
    """A copy of JSON values in which every address is redacted."""
    if isinstance(value, dict):
        return {key: redacted_values(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [redacted_values(inner) for inner in value]
    return redacted(value.strip()) if isinstance(value, str) and re.match(rf"\s*({SCHEME}|\$\{{)", value) else value


def key_pattern(address: str, expand: Callable[[str], str], in_prose: bool) -> re.Pattern[str]:
    """What finds the address's keys in a server's answer: as they are, quoted however often, or in base64.

    One that could be a word, such as a search's, is looked for only where it stands alone, and not `in_prose`.
    """

    def spellings(character: str) -> str:
        if character in " +":  # In a query, one stands for the other.
            return "(?:[ +]|%(?:25)*2[0b])"
        quoted = "".join(f"%(?:25)*{byte:02x}" for byte in os.fsencode(character))
        return f"(?:{re.escape(character)}|{quoted})"

    patterns = []
    for name, key in sorted(_keys(address, expand), key=lambda pair: -len(pair[1])):
        pattern = "".join(map(spellings, key))
        if len(key) >= SHORTEST_KEY:
            in_base64 = "".join(map(spellings, b64encode(os.fsencode(key)).decode().rstrip("=")))
            pattern = f"(?:{pattern}|{in_base64})"
        if len(key) >= SHORTEST_KEY and _is_no_word(name, key):
            patterns.append(pattern)
        elif key and not in_prose:
            start = r"(?<![\w-])|(?<=%2f)" if len(key) >= SHORTEST_KEY else "(?<==)"
            patterns.append(rf"(?:{start}|(?<=%3d)){pattern}(?![\w-]|\.\w)")
    return re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)


def _keys(address: str, expand: Callable[[str], str]) -> Iterator[tuple[str, str]]:
    """With their names: each variable but that of the host, and what is written out and has a key's name or shape."""
    if not (parts := ADDRESS.fullmatch(filled_in(address, expand))):
        return
    login = unquote((parts["login"] or "").removesuffix("@"))
    yield from (("password", login), ("password", login.partition(":")[2]))
    host, *steps = parts["place"].split("/")
    in_path = (unquote(step).rpartition("=")[::2] for step in steps if _holds_key(step))
    for name, value in (*in_path, *parse_qsl((parts["query"] or "").partition("#")[0], keep_blank_values=True)):
        key_names = KEY_NAME if PLAIN_VALUE.fullmatch(value) else SECRET_NAME
        if key_names.search(name) or _is_no_word(name, value or name):
            yield name, value or name
    # A variable may be a part of a step or a value, as in /feed-${KEY}.xml.
    for written in (*re.findall(r"\$\{?\w+\}?", address), *re.split("[/?&=:@#]", address)):
        value = expand(written).strip()
        if value != written and host not in value and value not in host.split(":"):
            yield from ((written, value), (written, unquote(value)))


def _is_no_word(name: str, value: str) -> bool:
    return bool(
        TOKEN.search(value) or NO_WORD.search(value) or (KEY_NAME.search(name) and not PLAIN_VALUE.fullmatch(value))
    )


def _holds_key(step: str) -> bool:
    """Whether a step of the path looks like a key, or is one by name, as in /prices;jsessionid=1."""
    name, equals, _ = (written := VARIABLE.sub("", step)).rpartition("=")
    return bool(TOKEN.search(written) or SCRAMBLED.search(written) or (equals and SECRET_NAME.search(name)))


def _redacted_query(query: str) -> str:
    def parameter(written: str) -> str:
        name, equals, value = written.partition("=") if "=" in written else ("", "", written)
        return written if _is_public(name, unquote(VARIABLE.sub("", value))) else f"{name}{equals}{REDACTED}"

    return "&".join(map(parameter, query.split("&")))


def _is_public(name: str, value: str) -> bool:
    if not value:
        return True
    if SECRET_NAME.search(name) or TOKEN.search(value) or SCRAMBLED.search(value) or "://" in value:
        return False
    return bool(PUBLIC_NAME.fullmatch(name) or (len(name) > 1 and PLAIN_VALUE.fullmatch(value)))
