"""What chapters use to show code, tables and computed sentences, in JupyterLab and in the book."""

import inspect
import textwrap
from typing import Any

import pandas as pd
from IPython.display import HTML, Markdown, display

from stockrepro.study.claims import chance_note


def source(*objects: Any) -> None:
    """Show the package's own code for these functions and classes."""
    code = "\n\n".join(textwrap.dedent(inspect.getsource(each)) for each in objects)
    display(Markdown(f"```python\n{code}```"))


def say(text: str) -> None:
    display(Markdown(inspect.cleandoc(text)))


def table(rows: pd.DataFrame | pd.Series, digits: int = 3, index: bool = True) -> None:
    frame = pd.DataFrame(rows)
    words = frame.select_dtypes(bool).map({True: "yes", False: "no"}.get)
    html = frame.assign(**words).to_html(
        float_format=f"{{:.{digits}f}}".format, na_rep="", border=0, index=index
    )
    display(HTML(f'<div style="overflow-x: auto">{html}</div>'))


def ledger_rows(rows: pd.DataFrame) -> None:
    """A paper's part of the ledger."""
    shown = rows[["claim", "published", "ours", "low", "high", "naive", "verdict"]]
    table(shown, index=False)
    counts = ", ".join(f"{n} {verdict}" for verdict, n in rows["verdict"].value_counts().items())
    say(f"In all: {counts}. {chance_note(rows['verdict'])}")
