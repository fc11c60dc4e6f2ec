"""The results as files for a paper: Markdown, LaTeX tables, PDF figures, and a document that holds them all."""

from collections.abc import Sequence
from pathlib import Path

from freight.core.report.comparison.page import Chapter
from freight.core.report.comparison.sheet import as_latex, as_markdown
from freight.core.report.files import named_charts, write_report
from freight.core.report.page import Figure, Page, Report

PREAMBLE = r"""\documentclass{article}
\usepackage[margin=1in]{geometry}
\usepackage{booktabs}
\usepackage{graphicx}
\begin{document}"""


def write_results(folder: Path, stem: str, page: Page, parts: Sequence[Chapter], preface: Sequence[str]) -> Report:
    """The page's warnings and the `preface` come first in the documents."""
    preface = [*page.warnings, *preface]
    tables = {sheet.name: sheet.latex() for part in parts for sheet in part.sheets}
    texts = {f"tables/{name}.tex": table for name, table in tables.items()}
    texts |= {f"{stem}.tex": "\n".join(tables.values()), f"{stem}.md": _markdown(page, parts, preface)}
    texts["results.tex"] = _document(page, parts, preface)
    (folder / "tables").mkdir()
    for name, text in texts.items():
        (folder / name).write_text(text, "utf-8")
    return write_report(folder, page)


def _markdown(page: Page, parts: Sequence[Chapter], preface: Sequence[str]) -> str:
    blocks = [f"# {as_markdown(page.title)}\n", *(f"{as_markdown(paragraph)}\n" for paragraph in preface)]
    for part in parts:
        blocks += [f"## {as_markdown(part.heading)}\n", *(f"{as_markdown(finding)}\n" for finding in part.findings)]
        blocks += [sheet.markdown() for sheet in part.sheets]
    return "\n".join(blocks)


def _document(page: Page, parts: Sequence[Chapter], preface: Sequence[str]) -> str:
    names = {id(figure): name for name, figure in named_charts(page).items()}
    blocks = [PREAMBLE, rf"\section{{{as_latex(page.title)}}}", *map(as_latex, preface)]
    for part in parts:
        if len(parts) > 1:
            blocks.append(rf"\subsection{{{as_latex(part.heading)}}}")
        blocks += [*map(as_latex, part.findings), *(rf"\input{{tables/{sheet.name}}}" for sheet in part.sheets)]
        title_end = "" if part is parts[0] else f" for {part.heading}"
        blocks += [*(_figure(names[id(figure)], figure, title_end) for figure in part.figures), r"\clearpage"]
    return "\n\n".join([*blocks, r"\end{document}"]) + "\n"


def _figure(name: str, figure: Figure, title_end: str) -> str:
    lines = [
        r"\begin{figure}[htbp]\centering",
        rf"\includegraphics[width=\linewidth,height=0.8\textheight,keepaspectratio]{{figures/{name}.pdf}}",
        rf"\caption{{{as_latex(f'{figure.title}{title_end}. {figure.note}')}}}",
        rf"\label{{fig:{name}}}",
        r"\end{figure}",
    ]
    return "\n".join(lines)
