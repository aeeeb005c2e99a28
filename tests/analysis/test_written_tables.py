"""The CSV files that the commands write open alike in R, pandas and spreadsheets."""

import numpy as np
import pandas as pd

from analysis.writing.tables import write_csv


def test_yes_and_no_are_written_as_r_reads_them(tmp_path):
    table = pd.DataFrame({"plain": [True, False], "gaps": pd.array([True, None]), "mixed": [False, None]})
    write_csv(table, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text(encoding="utf-8").split()[1:] == ["TRUE,TRUE,FALSE", "FALSE,,"]
    assert pd.read_csv(tmp_path / "a.csv")["plain"].dtype == bool


def test_a_table_is_spelt_as_pandas_spells_it(tmp_path, monkeypatch):
    monkeypatch.setattr("analysis.writing.tables._ROWS_AT_ONCE", 3)
    table = pd.DataFrame(
        {
            'a, "b"': ["x,y", 'say "no"', "two\nlines", None],
            "double": [0.1, 1e-7, np.nan, 1 / 3],
            "single": np.float32([0.1, 2, np.nan, np.inf]),
            "whole": pd.array([1, None, -3, 1]),
            "level": pd.Categorical(["é", None, "b", "é"]),
            "mixed": [1, 1.0, "1", None],
        }
    )
    for part in (table, table[["double"]], table[:0]):
        write_csv(part, tmp_path / "a.csv")
        assert (tmp_path / "a.csv").read_bytes().decode() == part.to_csv(index=False, lineterminator="\n")
