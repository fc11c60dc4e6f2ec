"""A document as LaTeX, for pdflatex. Its tables and its charts are files of their own, for a paper to take."""

import re
import unicodedata

from freight.core.report.document import Block, Chart, Document, Table, Text
from freight.core.report.files import chart_names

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
WRAPPING = r"p{0.24\linewidth}"
PREAMBLE = r"""\documentclass{article}
\usepackage[margin=1in]{geometry}
\usepackage{booktabs}
\usepackage{graphicx}
\begin{document}
\sloppy"""


def as_latex(document: Document) -> str:
    """It reads tables/NAME.tex and figures/NAME.pdf. An only section needs no heading."""
    names, sections = chart_names(document), document.only(Document)

    def written(block: Block, within: Document) -> list[str]:
        match block:
            case Document():
                heading = [rf"\subsection{{{_escaped(block.title)}}}"] if len(sections) > 1 else []
                return [*heading, *(part for inner in block for part in written(inner, block)), r"\clearpage"]
            case Table():
                return [rf"\input{{tables/{block.name}}}"]
            case Chart():  # It may float away from its section.
                title_end = f" for {within.title}" if any(within is later for later in sections[1:]) else ""
                return [_figure(names[block], f"{block.title}{title_end}. {block.note}")]
        return [_escaped(block)]

    body = (part for block in document for part in written(block, document))
    return "\n\n".join([PREAMBLE, rf"\section{{{_escaped(document.title)}}}", *body, r"\end{document}"]) + "\n"


def latex_table(table: Table) -> str:
    """It needs the package booktabs."""
    rows, sides = table.rows, ["l" if column.text else "r" for column in table.columns]
    if max(len(str(row[0])) for row in rows) > LONG_NAME:
        sides[0] = WRAPPING
    head, *body = (" & ".join(map(_cell, cells, sides)) + r" \\" for cells in (table.header, *rows))
    caption = f"{table.title} {table.note}"
    if any(_is_best(cell) for row in rows for cell in row):
        caption += " The best values are bold."
    lines = [
        r"\begin{table}[htbp]\centering\footnotesize\setlength{\tabcolsep}{4pt}\setlength{\belowcaptionskip}{4pt}",
        rf"\caption{{{_escaped(caption)}}}",
        rf"\label{{tab:{table.name}}}",
        rf"\begin{{tabular}}{{{''.join(sides)}}}",
        *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _cell(cell: str | Text, side: str) -> str:
    written = _escaped(cell)
    if side == WRAPPING:  # A model's name may break after a dot or an equals sign.
        written = r"\raggedright " + re.sub(r"([.=])", r"\1\\allowbreak{}", written)
    elif side == "r":
        written = re.sub(r"^-(?=\d)", "$-$", written)
    return rf"\textbf{{{written}}}" if _is_best(cell) else written


def _is_best(cell: str | Text) -> bool:
    return isinstance(cell, Text) and cell.style == "best"


def _figure(name: str, caption: str) -> str:
    lines = [
        r"\begin{figure}[htbp]\centering",
        rf"\includegraphics[width=\linewidth,height=0.8\textheight,keepaspectratio]{{figures/{name}.pdf}}",
        rf"\caption{{{_escaped(caption)}}}",
        rf"\label{{fig:{name}}}",
        r"\end{figure}",
    ]
    return "\n".join(lines)


def _escaped(text: str | Text) -> str:
    """Other forms of a letter, such as a subscript, become the plain one. Only a square stays raised."""
    return "²".join(unicodedata.normalize("NFKC", part) for part in str(text).split("²")).translate(LATEX)
