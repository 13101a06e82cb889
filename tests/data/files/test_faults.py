import numpy as np
import pandas as pd
import pytest

from stockrepro.data.files import ReadOptions, read_prices
from stockrepro.errors import UserError

PRICES = ["Open", "High", "Low", "Close"]
DAY = "2024-03-11"  # 104, 107, 103, 105, after a close of 104


@pytest.mark.parametrize(
    "row, note",
    [
        ([0, 0, 0, 104, 0], "Halted"),
        ([104, 104, 104, 104, 0], "Halted"),
        ([np.nan] * 5, "Missing"),
        ([0, 107, 103, 105, 500], "price is zero"),
        ([104, 103, 107, 105, 500], "high is below the low"),
        ([104, 107, 103, 115, 500], "outside the high and low"),
    ],
)
def test_a_faulty_bar_is_masked_and_listed(frame, row, note):
    frame = frame.astype(float)
    frame.loc[DAY] = row
    reading = read_prices(frame)
    assert list(frame.index[~reading.market.traded["prices"]]) == [pd.Timestamp(DAY)]
    assert reading.market.halted.loc[DAY, "prices"] == (note == "Halted")
    assert [note in sentence and DAY in sentence for sentence in reading.notes] == [True]


@pytest.mark.parametrize("column, value", [("Volume", 0), ("Volume", -1), ("Close", 107.1)])
def test_a_bar_that_traded_is_kept(frame, column, value):
    frame.loc[DAY, column] = value
    assert read_prices(frame).market.traded.all(axis=None)


def test_a_feed_without_volume_has_no_halts(frame):
    market = read_prices(frame.assign(**dict.fromkeys(PRICES, 5.0), Volume=0)).market
    assert market.volume is None
    assert market.traded.all(axis=None)


def test_long_lists_are_counted(frame):
    frame.loc[DAY:, "Open"] = np.nan
    (note,) = read_prices(frame).notes
    assert "15 rows" in note
    assert "and 7 more" in note


def test_repeats_are_dropped_and_conflicts_refused(frame):
    reading = read_prices(pd.concat([frame, frame.loc[[DAY]]]))
    assert reading.to_csv() == read_prices(frame).to_csv()
    assert DAY in reading.notes[0]
    with pytest.raises(UserError, match=f"{DAY} that disagree"):
        read_prices(pd.concat([frame, frame.loc[[DAY]] + 1]))


def test_negative_prices(frame):
    frame.loc[DAY:, "Low"] = -1
    with pytest.raises(UserError, match=f"{DAY}. Forward-adjusted"):
        read_prices(frame[::-1])


def test_swapped_columns(frame):
    with pytest.raises(UserError, match="right order"):
        read_prices(frame.rename(columns={"High": "Low", "Low": "High"}))


def with_split(frame, ratio):
    quoted = frame.copy()
    quoted.loc[quoted.index < DAY, PRICES] *= ratio
    return quoted


@pytest.mark.parametrize("ratio, words", [(50, "50 for 1"), (1.5, "1.5 for 1"), (0.1, "1 for 10")])
def test_an_apparent_split_stops_until_it_is_named(frame, ratio, words):
    quoted = with_split(frame, ratio)
    with pytest.raises(UserError, match=f"prices opens on {DAY}.*{words}.*--jumps"):
        read_prices(quoted)
    split = read_prices(quoted, options=ReadOptions(jumps="split"))
    np.testing.assert_allclose(split.market.high["prices"], frame["High"])
    assert words in split.notes[0]
    for options in ({"jumps": "real-move"}, {"jumps": "split", "real_moves": ("prices",)}):
        kept = read_prices(quoted, options=ReadOptions(**options))
        np.testing.assert_allclose(kept.market.high["prices"], quoted["High"])
        assert DAY in kept.notes[0]


def test_a_crash_of_no_usual_ratio_is_kept(frame):
    assert "real move" in read_prices(with_split(frame, 2.4)).notes[0]


@pytest.mark.parametrize("column", ["Adj Close", "adj_factor", "preclose"])
def test_adjustment_data_carries_all_four_prices(frame, bars_of, column):
    quoted = with_split(frame, 2)
    quoted[column] = {
        "Adj Close": frame["Close"],
        "adj_factor": frame["Close"] / quoted["Close"],
        "preclose": quoted["Close"].shift().mask(quoted.index == DAY, 104),
    }[column]
    reading = read_prices(quoted)
    np.testing.assert_allclose(reading.market.bars("prices").iloc[:, :4], frame[PRICES])
    np.testing.assert_allclose(bars_of(reading)["open"], quoted["Open"])


def test_later_rows_change_earlier_bars_by_one_factor_at_most(frame):
    quoted = with_split(frame, 4)
    quoted.iloc[2] = [0, 0, 0, 404, 0]
    quoted.iloc[4, 0] = np.nan
    options = ReadOptions(jumps="split")
    whole = read_prices(quoted, options=options).market.bars("prices")
    for rows in range(2, 9):
        part = read_prices(quoted[:rows], options=options).market.bars("prices")
        known = whole[: quoted.index[rows - 1]]
        assert part.index.equals(known.index)
        np.testing.assert_allclose(part.iloc[:, :4] / known.iloc[:, :4], 4 if rows <= 5 else 1)
