"""The warning on an earlier note that stays in place because this morning has made none."""

from collections.abc import Sequence
from html import escape

NOT_UPDATED = "NOT UPDATED:"


def warning_of(problems: Sequence[str]) -> str:
    words = [NOT_UPDATED, "this note is out of date, and no newer one has taken its place.", *problems]
    return " ".join(words).replace("\n", " ")


def outdated_page(page: str, earlier: str, warning: str) -> str:
    """With the warning in place of any `earlier` one."""
    old, new = (f'<p class="warning">{escape(words)}</p>' if words else "" for words in (earlier, warning))
    return page.replace(f"<body>{old}", f"<body>{new}", 1)


def outdated_text(text: str, earlier: str, warning: str) -> str:
    return f"{warning}\n" + text.removeprefix(f"{earlier}\n")
