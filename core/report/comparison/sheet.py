"""A table as readers see it: its cells, for the terminal and a page, as Markdown and as LaTeX."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

# pdflatex knows accented Latin letters, but these only by name.
SIGNS = {"±": "pm", "≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx", "∞": "infty", "→": "to", "←": "gets"}
SIGNS |= {"ς": "varsigma"}
GREEK = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
GREEK |= {letter.upper(): GREEK[letter].title() for letter in "γδθλξπσφψω"}
LATEX = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "&%$#_{}"},
        **{mark: f"{{{mark}}}" for mark in "[]*"},  # After \\ they would be its arguments.
        **dict.fromkeys(map(chr, [*range(32), 127]), " "),
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "²": "$^2$",
        "−": "$-$",
        **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧο", "ABEZHIKMNOPTYXo", strict=True)),  # Greek letters that look like Latin ones
        **{sign: f"$\\{name}$" for sign, name in (SIGNS | GREEK).items()},
    }
)
LONG_NAME = 22  # letters, beyond which a model's name wraps in LaTeX


@dataclass(frozen=True)
class Sheet:
    name: str  # of its file, and its label in LaTeX
    title: str
    note: str  # how to read it
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    best: Collection[tuple[int, int]] = ()  # the cells to set in bold, by row and column

    def markdown(self) -> str:
        lines = (f"| {' | '.join(map(as_markdown, cells))} |" for cells in (self.header, *self.rows))
        table = [next(lines), "|:--|" + "--:|" * (len(self.header) - 1), *lines]
        return "\n\n".join([as_markdown(self.title), "\n".join(table), as_markdown(self.note)]) + "\n"

    def latex(self) -> str:
        """It needs the package booktabs."""
        wraps = max(len(row[0]) for row in self.rows) > LONG_NAME

        def cell(text: str, row: int, column: int) -> str:
            written = as_latex(text)
            if column == 0:  # A model's name may break after a dot or an equals sign.
                return r"\raggedright " + re.sub(r"([.=])", r"\1\\allowbreak{}", written) if wraps else written
            written = re.sub(r"^-(?=\d)", "$-$", written)
            return rf"\textbf{{{written}}}" if (row, column) in self.best else written

        head, *body = (
            " & ".join(cell(text, row, column) for column, text in enumerate(cells)) + r" \\"
            for row, cells in enumerate([self.header, *self.rows], start=-1)
        )
        first_column = r"p{0.24\linewidth}" if wraps else "l"
        caption = f"{self.title} {self.note}"
        if self.best:
            caption += " The best values are bold."
        lines = [
            r"\begin{table}[htbp]\centering\footnotesize\setlength{\tabcolsep}{4pt}\setlength{\belowcaptionskip}{4pt}",
            rf"\caption{{{as_latex(caption)}}}",
            rf"\label{{tab:{self.name}}}",
            rf"\begin{{tabular}}{{{first_column}{'r' * (len(self.header) - 1)}}}",
            *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"


def as_latex(text: str) -> str:
    """Other forms of a letter, such as a subscript, become the plain one. Only a square stays raised."""
    return "²".join(unicodedata.normalize("NFKC", part) for part in text.split("²")).translate(LATEX)


def as_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(text.split()))
