"""`book`, `lab` and `fetch`."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option


def book(
    stored: Annotated[bool, Option("--stored", help="Render the committed outputs.")] = False,
    quick: Annotated[bool, Option("--quick", help="Run with tiny models, as a check.")] = False,
    out: Annotated[Path, Option(help="The folder for the pages.")] = Path("_build/html"),
) -> None:
    """Run the notebooks and render the book."""
    from stockrepro.report.book import BuildFailed, build

    try:
        front_page = build(out, stored, quick, say=typer.echo)
    except BuildFailed as failure:
        typer.echo(failure, err=True)
        raise typer.Exit(1) from None
    typer.echo(f"Open {front_page.resolve().as_uri()}")


def lab(
    folder: Annotated[Path | None, Argument(help="Work on copies in this folder.")] = None,
) -> None:
    """Open the notebooks in JupyterLab."""
    from stockrepro.report.book import lab_folder

    command = [sys.executable, "-m", "jupyterlab"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in most containers
        command.append("--allow-root")
    raise typer.Exit(subprocess.call(command, cwd=lab_folder(folder)))


def fetch(
    sets: Annotated[list[str] | None, Argument(help="Public sets. [default: all, 390 MB]")] = None,
) -> None:
    """Download public data sets into the cache, and check them."""
    from stockrepro.data import catalogue, download

    for name in sets or catalogue.PUBLIC_SETS:
        typer.echo(f"{name}: {len(catalogue.fetch(name.lower()))} files checked")
    typer.echo(f"They are in {download.cache_folder()}")
