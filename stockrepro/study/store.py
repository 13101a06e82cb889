"""A reader's own results: one zip file a fit, with its record, scores and weights."""

import io
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from stockrepro.storage import write_atomically
from stockrepro.study.records import Record

RECORD = "record.json"
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, OSError)


class Store:
    def __init__(self, folder: Path, warn: Callable[[str], None] = print) -> None:
        self.folder, self.warn = folder, warn
        self._read: dict[tuple[Path, int, int], Record | None] = {}

    def records(self, identity: str) -> list[Record]:
        """The fit's results, one for each version of its data, newest first."""
        found = [self._record(path) for path in self.folder.glob(f"{identity}-*.zip")]
        return sorted(filter(None, found), key=lambda record: record.finished, reverse=True)

    def save(self, key: str, files: Mapping[str, bytes]) -> None:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for name, data in files.items():
                archive.writestr(name, data)
        write_atomically(self.folder / f"{key}.zip", content.getvalue())

    def claim(self, key: str) -> BaseFileLock | None:
        """A lock on a fit, or None while another study has it. It dies with its process."""
        lock = FileLock(self.folder / "locks" / key)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return None
        for abandoned in self.folder.glob(f".{key}.zip.*.part"):
            abandoned.unlink()
        return lock

    def _record(self, path: Path) -> Record | None:
        status = path.stat()
        version = (path, status.st_mtime_ns, status.st_size)
        if version not in self._read:
            try:
                with zipfile.ZipFile(path) as archive:
                    if broken := archive.testzip():
                        raise zipfile.BadZipFile(f"{broken} fails its checksum")
                    self._read[version] = Record.parse(archive.read(RECORD))
            except DAMAGE as error:
                self.warn(f"{path} is damaged ({error}), so that fit counts as not done.")
                self._read[version] = None
        return self._read[version]
