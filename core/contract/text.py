"""The one way in which texts are made alike before they are compared or split into words."""

from unicodedata import normalize


def caseless(text: str) -> str:
    """In lower case, with full-width and other special forms of a character replaced by the plain one."""
    return normalize("NFKC", text).casefold().replace("’", "'")
