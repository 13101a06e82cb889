import re
from pathlib import Path

import nbformat

from stockrepro.data import simulate

MARKET = simulate("peers", stocks=8, days=300, sectors=2)
CONTEST = Path(__file__).parents[2] / "notebooks/06_contest/06_contest.ipynb"


def test_the_commands_that_the_contest_advises_work(cli):
    text = "\n".join(cell.source for cell in nbformat.read(CONTEST, 4).cells)
    for command in re.findall(r"\$ stockrepro (.*)", text):
        printed = cli(command.replace("--top 50 --drop 5", "--top 2 --drop 1 --quick"))
    assert "the best could be" in printed.out
