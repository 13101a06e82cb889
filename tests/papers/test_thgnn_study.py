"""What THGNN's verdicts rest on."""

import math
from dataclasses import replace

from stockrepro.papers.thgnn.model import THGNN
from stockrepro.papers.thgnn.study.plan import STUDY
from stockrepro.study import Unfinished

RESULTS = STUDY.results()


def arms_of(claim):
    results = replace(RESULTS, read={})
    try:
        claim.measure(results)
    except Unfinished:
        return set()
    return set(results.read)


def test_both_markets_get_one_model_at_the_papers_size():
    (settings,) = {
        fit.settings for data in ("sp500", "csi300") for fit in RESULTS.arms[f"{data}/THGNN"]
    }
    widths = ("width", "key_width", "encoder_heads", "graph_width", "graph_heads")
    assert all(getattr(settings, name) == getattr(THGNN.defaults, name) for name in widths)


def test_the_slower_fits_leave_chance_in_training():
    for history in RESULTS.tables("sp500/slower and longer", "history"):
        assert history["training loss"].iloc[-1] < math.log(2) - 0.005


def test_no_claim_reads_a_fit_that_watched_the_test_or_looks_ahead():
    graded = set().union(*map(arms_of, STUDY.claims))
    assert "sp500/THGNN" in graded
    for fit in (fit for arm in graded for fit in RESULTS.arms[arm]):
        assert not (fit.watch_test or fit.settings.leak or "hindsight" in fit.data)
