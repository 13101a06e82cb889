"""A progress bar that works in a terminal and a notebook, and leaves one line behind."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

LAYOUT = "{desc} {percentage:3.0f}% |{bar:24}| {elapsed} spent, {remaining} left"


class _NotebookLine:
    """A file that shows its last line in one output, which a saved notebook keeps only once."""

    encoding = "utf-8"

    def __init__(self) -> None:
        from IPython.display import display

        self.output = display({"text/plain": ""}, raw=True, display_id=True)

    def write(self, text: str) -> None:
        if text.strip():
            self.output.update({"text/plain": text.strip()}, raw=True)

    def flush(self) -> None:
        pass


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


@contextmanager
def progress_bar(title: str | None, total: float) -> Iterator[Any]:
    """Shows nothing without a `title`, or where the output is neither a terminal nor a notebook."""
    notebook = bool(title) and _in_notebook()
    shown = notebook or (bool(title) and sys.stderr.isatty())
    file = _NotebookLine() if notebook else sys.stderr
    # The margin keeps a sum of fractions from passing the total.
    with tqdm(
        desc=title,
        total=total * (1 + 1e-9),
        file=file,
        disable=not shown,
        bar_format=LAYOUT,
        mininterval=0.5,
    ) as bar:
        yield bar
        bar.n = bar.total
