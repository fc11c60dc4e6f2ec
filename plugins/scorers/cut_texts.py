"""Tells the user how many texts were too long to be read whole."""

from dataclasses import dataclass

from freight.core import notice


@dataclass
class CutTexts:
    """A running count, since a scorer is handed its texts in batches and is not told which batch is the last.

    The batches come shortest first, so a few long texts meet in the last one and share a notice.
    """

    limit: int
    which: str = "Newly scored"
    total: int = 0

    def report(self, count: int) -> None:
        if count and self.total:
            notice(f"{self.which} texts cut to {self.limit} tokens: {count:,} more, and {self.total + count:,} in all.")
        elif count:
            notice(
                f"{self.which} texts cut to {self.limit} tokens: {count:,}. "
                "The scorer's setting max_tokens raises this limit, as far as its model allows."
            )
        self.total += count
