"""The warning on an earlier note that stays in place because this morning has made none."""

import re
from collections.abc import Sequence
from html import escape

from freight.core.runs.live import NOT_UPDATED


def outdated_page(page: str, problems: Sequence[str]) -> str:
    warning = f'<body><p class="warning">{escape(_warning(problems))}</p>'
    return re.sub(f'<body>(<p class="warning">{NOT_UPDATED}.*?</p>)?', lambda _: warning, page, count=1)


def outdated_text(text: str, problems: Sequence[str]) -> str:
    return f"{_warning(problems)}\n" + re.sub(f"^{NOT_UPDATED}.*\n", "", text)


def _warning(problems: Sequence[str]) -> str:
    return " ".join(
        [NOT_UPDATED, "this note is out of date, and no newer one has taken its place.", *problems]
    ).replace("\n", " ")
