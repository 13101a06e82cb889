import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stockrepro.data.files import as_text_cell, from_text_cell, read_prices, read_scores
from stockrepro.errors import UserError


@pytest.mark.parametrize(
    "text",
    [
        "time,symbol,score\n2024-03-14,000001,-0.5\n2024-03-14,NA,0.25\n2024-03-15,NA,\n",
        "My model\n\nTicker;Prediction;Date\nNA;0,25;14.03.2024\n000001;−0,5;14.03.2024\n",
        "Date,000001,NA\n20240314,-.5,.25\n",
    ],
)
def test_layouts_of_scores(saved, text):
    day = pd.Timestamp("2024-03-14")
    assert read_scores(saved(text)).to_dict("list") == {
        "time": [day, day],
        "symbol": ["000001", "NA"],
        "score": [-0.5, 0.25],
    }


def test_blank_scores_are_listed_and_conflicts_refused(saved):
    text = "time,symbol,score\n2024-03-14,A,1\n"
    assert "B 2024-03-14" in read_scores(saved(text + "2024-03-14,B,\n")).attrs["notes"][0]
    with pytest.raises(UserError, match="disagree"):
        read_scores(saved(text + "2024-03-14,A,2\n"))


@settings(derandomize=True, database=None)
@given(st.text("'=+-@\t a1"))
def test_text_cells_round_trip(text):
    assert from_text_cell(as_text_cell(text)) == text
    assert not as_text_cell(text).startswith(tuple("=+-@\t"))


def test_a_formula_stays_text_and_reads_back(frame, saved):
    text = read_prices({"=1+1": frame}).to_csv()
    assert ",'=1+1," in text
    assert list(read_prices(saved(text)).market.symbols) == ["=1+1"]
