"""What the GAN-FD paper claims of its own model and its variants, at M = 20 and N = 5."""

from operator import methodcaller as ask

from stockrepro.study import Claim

ARM = "M 20, N 5/"
NOTE = "nine other stocks in 2019; window 30, 32 units, 300 iterations of Adam"
RIVALS_DPA = {"GAN-F": 0.5507, "GAN-D": 0.6399, "LSTM-FD": 0.6506}
DPA = 0.6956

CLAIMS = [
    Claim(
        "DPA without ties",
        "Table 5",
        DPA,
        "substitute",
        ask("compare", f"{ARM}GAN-FD", "DPA without ties"),
        NOTE,
    ),
    # The size of an error depends on the stocks, so the published 0.0079 doesn't carry over.
    Claim(
        "RMSRE",
        "Table 4",
        None,
        "substitute",
        ask("compare", f"{ARM}GAN-FD", "RMSRE"),
        NOTE,
        better="lower",
    ),
    *(
        Claim(
            f"DPA without ties: beats {rival}",
            "Table 5",
            round(DPA - value, 4),
            "substitute",
            ask("versus", f"{ARM}GAN-FD", ARM + rival, "DPA without ties"),
            NOTE,
        )
        for rival, value in RIVALS_DPA.items()
    ),
]
