import datetime as dt
import io
from html import unescape

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from freight.cli.terminal import show
from freight.core.report.document import Column, Document, Table, Text
from freight.core.report.excel import as_excel
from freight.core.report.formats import number
from freight.core.report.latex import as_latex, latex_table
from freight.core.report.markdown import as_markdown
from freight.core.report.page import Report
from freight.core.report.tables import contracts_columns, steps_columns

AWKWARD = "=1+1 <b>*a*</b> | [red]50% & $x_1$"


def document(words):
    """With those words in every place that can hold any."""
    columns = [Column(words, [Text(words, lead=words, aside=words)], text=True), Column("U", [-0.25], number)]
    table = Table(columns, words, words, groups=[words])
    return Document(words, [words, Text(words, "code"), Text(words, "item"), Document(words, [table])], words)


def test_users_text_stays_text_in_every_place_of_a_page_and_of_markdown():
    page = Report.of(document(AWKWARD)).html.partition("<body>")[2]
    rendered = MarkdownIt().enable("table").render(as_markdown(document(AWKWARD)))
    for html in (page, rendered):
        assert unescape(html).count(AWKWARD) == 13
        assert "<b>" not in html
        assert "-0.250</td>" in html


def test_users_text_stays_text_in_the_terminal(capsys):
    show(Document("", [AWKWARD, Table([Column(AWKWARD, [AWKWARD])], AWKWARD, AWKWARD)]))
    assert capsys.readouterr().out.count(AWKWARD) == 5


def test_latex_escapes_text_and_sets_numbers_on_the_right_with_a_true_minus():
    whole = document("50% & _")
    table = latex_table(whole.only(Document)[0].only(Table)[0])
    assert "50% " not in as_latex(whole) + table
    assert r"{lr}" in table
    assert r"50\% \& \_ & $-$0.250 \\" in table


def test_a_workbook_has_the_values_themselves_and_a_sheet_even_for_an_empty_table():
    day = dt.datetime(2024, 1, 2)
    columns = [Column("name", ["=1+1"]), Column("U", [0.12345], number), Column("day", [day], pattern="yyyy-mm-dd")]
    written = as_excel(Document("", [Table(columns, "Full"), Table([Column("U", [])], "Empty")]))
    sheets = pd.read_excel(io.BytesIO(written), sheet_name=None, engine="calamine")
    assert sheets["Full"].to_dict("records") == [{"name": "=1+1", "U": 0.12345, "day": day}]
    assert list(sheets["Empty"]) == ["U"]


def test_an_empty_part_is_left_out_with_its_title():
    empty = Document("Hollow", ["", Text(""), Table([Column("U", [])], "Hollow"), Document("Hollow", [])])
    whole = Document("Title", [empty, "Words"])
    assert all("Hollow" not in written for written in (Report.of(whole).html, as_markdown(whole), as_latex(whole)))


@pytest.mark.parametrize("columns", [steps_columns, contracts_columns])
def test_any_baseline_gets_its_columns_by_its_name(columns):
    scores = {"model": ["mine", "naive", "arima"], "rmse": [5.0, 10.0, 8.0], "u": [0.5, 1.0, 0.8]}
    metrics = pd.DataFrame(scores).assign(step=1, tenor="M+1", origins=9, p_naive=0.01, p_arima=0.2)
    metrics["series"] = pd.Categorical(["target"] * 3)
    spec = {"name": "mine", "backtest": {"metrics": []}}
    cells = {column.heading: column.cells for column in columns(metrics, spec)}
    assert (cells["U"], cells["arima U"]) == (["0.500"], ["0.800"])
