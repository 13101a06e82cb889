"""Whole indices, with their members as they stood on each day."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from stockrepro.data.sets.exchanges import in_china
from stockrepro.data.sets.tables import matching, read_bars, stack, tidy
from stockrepro.data.spells import inner_gaps, membership, qlib_spells
from stockrepro.data.volume import split_adjusted
from stockrepro.market import PRICES, Market

# By commit. Each table counts from the month after it was published.
SECTOR_TABLE_DATES = {
    "c334098": "2016-03-01",
    "5dfdfbc": "2018-05-01",
    "5b0e007": "2020-06-01",
    "bcced33": "2021-11-01",
    "6517cdb": "2023-05-01",
}
RENAMED_SECTORS = dict.fromkeys(
    ["Telecommunications Services", "Telecommunication Services"], "Communication Services"
)
CSI300_START = "2005-04-08"
LONG_COLUMNS = {
    2: "time",
    1: "name",
    **dict(enumerate([*PRICES, "preclose", "volume", "amount"], 3)),
}


def sp500(files: list[Path]) -> Market:
    bars = stack(matching(files, "santhushark/*/*/data/*"))
    bars = bars[bars["time"] <= "2022-03-01"]  # only the index runs on
    is_index = bars["symbol"] == "GSPC"
    bars["amount"] = bars["close"] * bars["volume"]
    market = Market.from_bars("sp500", bars[~is_index], bars[is_index], timezone="America/New_York")

    spells = pd.read_csv(*matching(files, "sp500_ticker_start_end.csv"))
    tables = {}
    for file in matching(files, "constituents.csv"):
        date = pd.Timestamp(SECTOR_TABLE_DATES[file.parents[1].name[:7]])
        tables[date] = pd.read_csv(file, index_col="Symbol").iloc[:, 1].replace(RENAMED_SECTORS)
    return replace(
        market,
        member=membership(market, spells["ticker"], spells["start_date"], spells["end_date"]),
        sectors=pd.DataFrame(tables).T.sort_index().reindex(columns=market.symbols),
    )


def csi300(files: list[Path]) -> Market:
    bars = stack(matching(files, "*_day_k_data.csv"), lambda stem: stem[3:9])
    bars["adj_close"] = bars["close"] * _chained(bars)
    bars["halted"] = bars["tradestatus"] == 0
    index = read_bars(*matching(files, "sh.000300.csv"))
    market = Market.from_bars("csi300", bars, index, timezone="Asia/Shanghai")
    flagged = bars.pivot(index="time", columns="symbol", values="isst") == 1
    market = in_china(split_adjusted(market, by_vendor=False), flagged)

    companies = pd.read_csv(*matching(files, "basic_stock_data.csv"), dtype=str, index_col="symbol")
    # The only industry table dates from 2023: a declared look-ahead, read only by TGC and HATS.
    industries = companies["industry"].reindex(market.symbols).to_frame(market.times[0]).T
    return replace(market, member=_csi300_members(market, files), sectors=industries)


def csi300_hindsight(files: list[Path]) -> Market:
    """A leak, to be measured: the members at the end of 2021 count as members on every day."""
    market = csi300(files)
    survivors = market.select(market.symbols[market.member.loc["2021-12-31"]])
    leak = "its list of stocks was drawn up at the end of 2021"
    return replace(survivors, name="csi300-hindsight", member=survivors.member | True, leak=leak)


def csi300_long(files: list[Path]) -> Market:
    """The years of Qlib's benchmark. The further column `vwap` is adjusted as the prices are."""

    def read(file: Path) -> pd.DataFrame:
        bars = pd.read_csv(file, skiprows=2, header=None, usecols=list(LONG_COLUMNS))
        return tidy(bars.rename(columns=LONG_COLUMNS))

    bars = stack(matching(files, "s[hz][0-9]*.csv"), lambda stem: stem[2:], read)
    bars = bars[bars["time"] >= CSI300_START]
    adjustment = _chained(bars)
    bars["adj_close"], bars["halted"] = bars["close"] * adjustment, bars["volume"] == 0
    # Not yet named vwap: a Market would adjust a column of that name a second time.
    bars["paid"] = (bars["amount"] / bars["volume"] * adjustment).mask(bars["halted"])
    indices = [read_bars(*matching(files, name)) for name in ("000300.SH.csv", "sh.000300.csv")]
    index = pd.concat(indices).drop_duplicates("time")
    market = Market.from_bars("csi300-long", bars, index, ["paid"], timezone="Asia/Shanghai")
    # The day's name shows special treatment (ST), or unreformed shares (S), held to 5% from 2007.
    unreformed = bars["name"].str.match("(XD|XR|DR)?S") & (bars["time"] >= "2007-01-08")
    bars["tight"] = bars["name"].str.contains("ST") | unreformed
    flagged = bars.pivot(index="time", columns="symbol", values="tight") == 1
    market = in_china(split_adjusted(market, by_vendor=False), flagged)

    spells = qlib_spells(*matching(files, "csi300.txt"))
    member = membership(market, spells["symbol"].str[2:], spells["joined"], spells["left"])
    return replace(
        market,
        columns={"vwap": market.columns["paid"]},
        halted=inner_gaps(market.close),
        member=member.where(member.any(axis=1), _csi300_members(market, files), axis=0),
        sectors=_shenwan_sectors(market, *matching(files, "*.xls")),
    )


def _chained(bars: pd.DataFrame) -> pd.Series:
    """`preclose` is the ex-rights price. Chaining forward keeps each price free of later events."""
    event = (bars.groupby("symbol")["close"].shift() / bars["preclose"]).fillna(1.0)
    return event.groupby(bars["symbol"]).cumprod()


def _csi300_members(market: Market, files: list[Path]) -> pd.DataFrame:
    spells = pd.read_csv(*matching(files, "history/csi300.csv"))
    joined = spells["opt-in"].fillna(CSI300_START)
    return membership(market, spells["symbol"].str[2:], joined, spells["opt-out"])


def _shenwan_sectors(market: Market, file: Path) -> pd.DataFrame:
    entries = pd.read_excel(file, engine="calamine", dtype=str).iloc[:, :3]
    entries = entries.set_axis(["symbol", "time", "industry"], axis=1).sort_values("time")
    entries = entries[entries["symbol"].isin(market.symbols)]
    day = pd.to_datetime(entries["time"]).dt.ceil("D").clip(lower=market.times[0])
    sectors = entries["industry"].str[:2].groupby([day, entries["symbol"]]).last().unstack()
    sectors["600849"] = sectors["601607"]  # one firm, listed only under its later code
    return sectors.loc[: market.times[-1]].ffill().reindex(columns=market.symbols)
