"""Random bars, written in random layouts, read back as they were."""

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from stockrepro.data.files import read_prices

FIELDS = ["open", "high", "low", "close", "volume"]
HEADERS = [
    ("Date Ticker Open High Low Close Volume", "utf-8-sig"),
    ("<DATE> <TICKER> <OPEN> <HIGH> <LOW> <CLOSE> <VOL>", "ascii"),
    ("trade_date ts_code open_price high_price low_price close_price vol", "utf-16"),
    ("일자 종목코드 시가 고가 저가 종가 거래량", "cp949"),
    ("日期 股票代码 开盘 最高 最低 收盘 成交量", "gb18030"),
    ("날짜 티커 시가 고가 저가 종가 거래량", "utf-8"),
]
DATES = ["%Y-%m-%d", "%Y%m%d", "%Y.%m.%d", "%d/%m/%Y", "%m/%d/%Y", "%d-%b-%y", "%B %d, %Y"]
MARKS = [("", "."), (",", "."), ("", ","), (".", ","), (" ", ",")]


def random_bars(random, symbols, hourly):
    start = pd.Timestamp("2001-01-01") + pd.Timedelta(days=int(random.integers(9000)))
    times = pd.date_range(start, periods=20)  # long enough to hold a day after the 12th
    if hourly:
        times = times.append([times + pd.Timedelta(hours=hours) for hours in (1, 2)]).sort_values()
    index = pd.MultiIndex.from_product([symbols, times], names=["symbol", "time"])
    cents = random.integers(1000, 1100, (len(index), 4)) * int(random.integers(1, 5000))
    low, first, last, high = np.sort(cents).T / 100
    volume = random.integers(1, 10**9, len(index))
    return pd.DataFrame(np.c_[first, high, low, last, volume], index, FIELDS)


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(
    seed=st.integers(0, 10**6),
    symbols=st.sets(st.sampled_from(["000001", "AAPL", "BRK-B", "NA", "600000.SH"]), min_size=1),
    shape=st.sampled_from(["long", "wide", "folder"]),
    language=st.sampled_from(HEADERS),
    date=st.sampled_from(DATES),
    clock=st.sampled_from(["", " %H:%M", " %I:%M:%S %p", "T%H:%M:%S+09:00"]),
    marks=st.sampled_from(MARKS),
    separator=st.sampled_from(",;\t|"),
    title=st.sampled_from(["", "Prices\n\n"]),
    newline=st.sampled_from(["\n", "\r\n"]),
)
def test_round_trip(
    tmp_path_factory, seed, symbols, shape, language, date, clock, marks, separator, title, newline
):
    random = np.random.default_rng(seed)
    bars = random_bars(random, sorted(symbols), hourly=bool(clock))
    (time, symbol, *fields), encoding = language[0].split(), language[1]
    spelling = str.maketrans({",": marks[0], ".": marks[1]})
    text = bars.map(lambda value: f"{value:,.2f}".translate(spelling)).set_axis(fields, axis=1)
    text = text.rename(lambda time: time.strftime(date + clock), level="time")
    text = text.rename_axis([symbol, time]).sample(frac=1, random_state=seed)
    text = text[random.permutation(fields)]
    files = {
        "long": {"all": text},
        "wide": {"all": text.unstack(symbol)},
        "folder": {name: text.loc[name] for name in symbols},
    }[shape]
    folder = tmp_path_factory.mktemp("layout")
    for name, table in files.items():
        content = (title + table.to_csv(sep=separator, lineterminator="\n")).replace("\n", newline)
        (folder / f"{name}.csv").write_bytes(content.encode(encoding))

    market = read_prices(folder).market
    assert list(market.symbols) == sorted(symbols)
    for name in symbols:
        pd.testing.assert_frame_equal(market.bars(name), bars.loc[name], check_freq=False, rtol=0)
