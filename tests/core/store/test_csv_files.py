import numpy as np
import pandas as pd

from freight.core.store.csv_files import csv_text


def test_any_table_is_written_as_pandas_writes_it_but_for_formulas():
    rows = [[1.0, -2.0, np.nan, "a,b", [1]], [0.1 + 0.2, 1e20, np.inf, None, None]]
    table = pd.DataFrame(rows, index=[7, 7], columns=["a", "a", 2014, "self", "list"])
    assert csv_text(table) == table.to_csv(index=False, lineterminator="\n")
    assert csv_text(pd.DataFrame({"=name": [" +1", "b"], "n": [-1.5, 2]})) == "'=name,n\n' +1,-1.5\nb,2.0\n"
