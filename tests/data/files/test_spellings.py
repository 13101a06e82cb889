import pandas as pd
import pytest

from stockrepro.data.files import ReadOptions, read_prices
from stockrepro.errors import UserError

HEADER = "Date,Open,High,Low,Close,Volume\n"
ROWS = "2024-03-13,10,12,9,11,500\n2024-03-14,11,13,10,12,600\n"


@pytest.mark.parametrize(
    "date",
    [
        *["2024-03-14", "2024/3/14", "2024. 3. 14.", "20240314", "20240314.0", "14.03.2024"],
        *["3/14/2024", "14-Mar-24", "Mar 14, 2024", "Thursday, March 14, 2024", "14 March 2024"],
        *["2024년 3월 14일", "2024年3月14日", "2024-03-14(목)", "２０２４-０３-１４", "45365"],
        *["2024-03-14 00:00:00+09:00", "2024-03-14T00:00:00.000Z", "1710374400", "1710374400000"],
    ],
)
def test_dates(read_text, date):
    assert read_text(f'Date,Close\n"{date}",5\n').market.times[0] == pd.Timestamp("2024-03-14")


@pytest.mark.parametrize(
    "header, row",
    [
        ("Date", "2024-03-14 {}:30"),
        ("Date", "3/14/2024 {}:30 AM"),
        ("Date", "2024-03-14 오전 {}:30:00"),
        ("Date", "20240314 {:02}3000"),
        ("Date", "20240314{:02}30"),
        ("Date,Time", "20240314,{}30"),
        ("Date,Time", "20240314,{}3000"),
        ("Date,Time", "14.03.2024,{}:30"),
        ("Date,Time", "2024-03-14,20240314{:02}3000000"),
    ],
)
def test_times_of_day(read_text, header, row):
    times = read_text(f"{header},Close\n{row.format(9)},5\n{row.format(10)},5\n").market.times
    assert list(map(str, times)) == ["2024-03-14 09:30:00", "2024-03-14 10:30:00"]


def test_noon_and_midnight_on_a_twelve_hour_clock(read_text):
    rows = "3/14/2024 12:00 AM,5\n3/14/2024 12:00 PM,5\n3/14/2024 1:00 PM,5\n"
    assert list(read_text("Date,Close\n" + rows).market.times.hour) == [0, 12, 13]


@pytest.mark.parametrize(
    "dates",
    ["13/03/24 14/03/24 15/03/24", "03/13/24 03/14/24 03/15/24", "24/03/13 24/03/14 24/03/15"],
)
def test_two_digit_years(read_text, dates):
    reading = read_text("Date,Close\n" + "".join(f"{date},5\n" for date in dates.split()))
    assert reading.market.times[0] == pd.Timestamp("2024-03-13")


def test_day_and_month_are_never_guessed(read_text):
    text = "Date,Close\n01/04/2024,5\n02/04/2024,5\n"
    with pytest.raises(UserError, match=r"can't be told apart.*--date-order"):
        read_text(text)
    assert list(read_text(text, date_order="dmy").market.times.month) == [4, 4]
    assert list(read_text(text, date_order="mdy").market.times.month) == [1, 2]


@pytest.mark.parametrize(
    "cell, value",
    [
        *[(cell, 1005.5) for cell in ("1,005.5", "1.005,5", "1 005,50", "1'005.5", "$1,005.50")],
        *[("71,500원", 71500), ("1.17M", 1170000), ("3.2亿", 3.2e8), ("1,00,500.5", 100500.5)],
        *[("0,125", 0.125), ("1.005E3", 1005), (" 12 ", 12)],
    ],
)
def test_numbers(read_text, cell, value):
    assert read_text(f'Date,Close\n2024-03-14,"{cell}"\n').market.close.iloc[0, 0] == value


def test_a_mark_that_could_be_either_is_asked_for(read_text):
    text = "Date;Close\n2024-03-14;71.500\n"
    with pytest.raises(UserError, match=r"71\.500.*--decimal"):
        read_text(text)
    assert read_text(text, decimal=",").market.close.iloc[0, 0] == 71500


@pytest.mark.parametrize(
    "text",
    [
        "My prices\nExported,2024-03-15\n\n" + HEADER + ROWS,
        "sep=;\n" + (HEADER + ROWS).replace(",", ";"),
        HEADER + ROWS.replace("\n", ",\n"),
        HEADER + ROWS.replace("\n", "\n \n,,,,,\n") + "Total,21,25,19,23,1100\n# 2 rows",
        HEADER + ROWS + HEADER + ROWS,
        (HEADER + ROWS).replace(",", " , ").replace("\n", "\r"),
        "timestamp,1. open,2. high,3. low,4. close,5. volume\n" + ROWS,
        ",OPEN PRICE,High (USD),lowest_price,Closing Price,Vol.\n" + ROWS,
        "Date,AAA.Open,AAA.High,AAA.Low,AAA.Close,AAA.Volume\n" + ROWS,
        "Ticker,AAA,,,,\nPrice,Open,High,Low,Close,Volume\nDate,,,,,\n" + ROWS,
        ROWS,
    ],
)
def test_untidy_files_read_as_a_clean_one(read_text, text):
    assert read_text(text).to_csv() == read_text(HEADER + ROWS).to_csv()


def test_skipped_rows_are_listed(read_text):
    assert read_text(HEADER + ROWS + "Total,21,25,19,23,1100\n").notes == [
        "AAA.csv: Skipped rows with no date: 4."
    ]


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "is empty"),
        (HEADER, "no rows"),
        (HEADER + ROWS + "2024-02-30,1,1,1,1,1\n", "row 4: '2024-02-30' is not a date"),
        (HEADER + ROWS.replace(",13,", ",1e,"), "row 3: '1e' under High"),
        (HEADER + ROWS.replace("600", "1,600"), "row 3: more cells"),
        (HEADER + ROWS.replace("500", '"500'), "row 2: a quote"),
        ("Date,Close\n13/03/2024,5\n03/14/2024,5\n", "is no date"),
        ("Date,Open,High,Low\n2024-03-14,1,1,1\n", "no close column.*'Date', 'Open'.*encoding"),
        ("Date,High,Low,Close\n2024-03-14,1,1,1\n", "no open column"),
        ("Date,Close,Close\n2024-03-14,1,2\n", "could both be the close"),
        ("Date,Ouverture,Haut,Bas,Dernier,Vol\n" + ROWS, "no close column"),
        ("Date\tClose\n2024-03-13\t995\n2024-03-14\t1.005\n", "--decimal"),
        ("Date,Ticker,Close\n2024-03-14,,1\n", "row 2: no symbol"),
        ("Date,Ticker,Close\n2024-03-14,A\x7f,1\n", "control character"),
    ],
)
def test_a_refusal_names_the_cause(read_text, text, cause):
    with pytest.raises(UserError, match=cause):
        read_text(text)


def test_other_headers_are_mapped(read_text):
    columns = {"date": "tag", "open": "Auf", "high": "Hoch", "low": "Tief", "close": "Schluss"}
    mapped = read_text("Tag,Auf,Hoch,Tief,Schluss,Volume\n" + ROWS, columns=columns)
    assert mapped.to_csv() == read_text(HEADER + ROWS).to_csv()


def test_columns_of_a_headerless_file_are_mapped_by_position(read_text):
    market = read_text("2024-03-14,10,11,12,9\n", columns={"close": "3", "high": "4", "low": "5"})
    assert market.to_csv().endswith("AAA,10,12,9,11,11,\n")


def test_tickers_that_look_like_fields(read_text):
    market = read_text("Date,AAPL,C,LOW,MSFT\n2024-03-14,1,2,3,4\n").market
    assert list(market.symbols) == ["AAPL", "C", "LOW", "MSFT"]
    assert read_text("DATE,O,H,L,C,V\n" + ROWS).to_csv() == read_text(HEADER + ROWS).to_csv()


def test_an_unsure_column_of_a_headerless_file_is_left_out(read_text):
    assert read_text("2024-03-14,10,12,9,11,10.8,500\n").market.volume is None


def test_one_column_of_closes_per_symbol(read_text):
    reading = read_text("Date,AAPL,005930.KS\n2024-03-14,5,7\n")
    assert reading.market.close.iloc[0].to_dict() == {"005930.KS": 7, "AAPL": 5}
    assert "Closes only" in reading.summary()
    named = read_text("Date,Apple,삼성전자\n2024-03-14,5,7\n", columns={"close": "*"})
    assert list(named.market.symbols) == ["Apple", "삼성전자"]


@pytest.mark.parametrize("symbol", ["000001", '="000001"', "'000001"])
def test_a_symbol_keeps_its_zeros(read_text, symbol):
    assert read_text(f"Date,Code,Close\n2024-03-14,{symbol},5\n").market.symbols[0] == "000001"


def test_spellings_of_one_symbol_merge_unless_they_overlap(read_text):
    rows = "Date,Code,Close\n2024-03-13,NA,5\n2024-03-14,NA,5\n"
    assert list(read_text(rows + "2024-03-15,na,5\n").market.symbols) == ["NA"]
    assert list(read_text(rows + "2024-03-14,na,5\n").market.symbols) == ["NA", "na"]


def test_a_wrong_encoding_is_named(saved):
    path = saved("일자,시가,고가,저가,종가,거래량\n" + ROWS, encoding="cp949")
    assert len(read_prices(path).market.times) == 2
    for encoding in ("utf-8", "latin-1"):
        with pytest.raises(UserError, match="--encoding"):
            read_prices(path, options=ReadOptions(encoding=encoding))


def test_names_far_below_a_plain_header(read_text):
    rows = "".join(f"2024-03-14,A{number},5\n" for number in range(30))
    assert "삼성" in read_text(f"Date,Name,Close\n{rows}2024-03-14,삼성,5\n").market.symbols


@pytest.mark.parametrize(
    "options", [{"encoding": "x"}, {"timezone": "x"}, {"jumps": "x"}, {"columns": {"x": "y"}}]
)
def test_unknown_values_of_options(options):
    with pytest.raises(UserError, match="'x'"):
        ReadOptions(**options)
