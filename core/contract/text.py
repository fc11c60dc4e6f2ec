"""The one way in which texts are made alike before they are compared or split into words."""

from unicodedata import normalize


def plain_form(text: str) -> str:
    """With full-width and other special forms of a character replaced by the plain one."""
    return normalize("NFKC", text).replace("’", "'")


def caseless(text: str) -> str:
    """Its plain form, in lower case."""
    return plain_form(text).casefold()
