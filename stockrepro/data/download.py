"""Fetching the pinned files of a public set into the cache."""

import csv
import os
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import pooch
import requests
import tenacity
from tqdm import tqdm

from stockrepro.errors import UserError

ORIGIN = "https://raw.githubusercontent.com"
PARALLEL_DOWNLOADS = 4
ATTEMPTS = 6
FIRST_WAIT_SECONDS = 1.0

pooch.get_logger().setLevel("WARNING")  # it would print a line for each of hundreds of files


class DataUnavailable(UserError):
    """A set is not in the cache and can't be fetched."""


@dataclass(frozen=True)
class Source:
    repository: str
    commit: str
    path: str
    sha256: str

    @property
    def address(self) -> str:
        return f"{self.repository}/{self.commit}/{self.path}"


def cache_folder() -> Path:
    return Path(os.environ.get("STOCKREPRO_CACHE") or pooch.os_cache("stockrepro")).expanduser()


def mirror() -> str | None:
    return os.environ.get("STOCKREPRO_MIRROR") or None


def sources_of(name: str) -> list[Source]:
    with Path(__file__).with_name("sources.tsv").open(encoding="utf-8") as table:
        rows = csv.DictReader(table, delimiter="\t")
        return [Source(**row) for row in rows if row.pop("set") == name]


def fetch(name: str, sources: Sequence[Source], progress: bool = True) -> list[Path]:
    """The sources' files in the cache, each checked against its hash. Only missing ones move."""
    pool = ThreadPoolExecutor(PARALLEL_DOWNLOADS)
    try:
        files = pool.map(_fetch_one, sources)
        return list(tqdm(files, name, len(sources), unit="file", disable=not progress, delay=1))
    except (OSError, ValueError) as error:
        raise DataUnavailable(f"Could not fetch {name}: {error}") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _fetch_one(source: Source) -> Path:
    base = mirror() or ORIGIN
    if base.startswith(("http://", "https://")):
        address, downloader = f"{base.rstrip('/')}/{quote(source.address)}", _download
    else:
        address, downloader = str(Path(base).expanduser() / source.address), _copy
    cached = cache_folder() / "files" / source.address
    cached.parent.mkdir(parents=True, exist_ok=True)
    # pooch writes beside the target and renames only what matches the hash.
    pooch.retrieve(address, source.sha256, cached.name, cached.parent, downloader=downloader)
    return cached


def _copy(address: str, target: str, _: object) -> None:
    shutil.copyfile(address, target)


def _download(address: str, target: str, _: object) -> None:
    if os.environ.get("STOCKREPRO_OFFLINE", "") not in ("", "0"):
        raise OSError("it is not in the cache, and STOCKREPRO_OFFLINE forbids downloads.")
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_may_pass),
        wait=tenacity.wait_exponential(FIRST_WAIT_SECONDS),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        reraise=True,
    )
    retrying(pooch.HTTPDownloader(chunk_size=1 << 16), address, target, None)


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code == 429 or error.response.status_code >= 500
    return isinstance(error, requests.ReadTimeout | requests.exceptions.ChunkedEncodingError)
