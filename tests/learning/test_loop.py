import numpy as np
import pytest
import torch

from stockrepro.errors import UserError
from stockrepro.learning.loop import Schedule, train
from stockrepro.learning.settings import assigned
from stockrepro.learning.windows import complete, windows
from stockrepro.papers.dtml import DTML


def climb(validation_losses, **schedule):
    """Adam raises the one weight by 1 each epoch, so the weight tells which epoch was kept."""
    network, losses = torch.nn.Linear(1, 1, bias=False), iter(validation_losses)
    torch.nn.init.zeros_(network.weight)
    history = train(
        network,
        Schedule(epochs=6, learning_rate=1, **schedule),
        batches=lambda: [None],
        losses=lambda _: [-network.weight.sum()],
        validate=lambda: {"validation loss": next(losses)} if validation_losses else {},
    )
    return round(network.weight.item()), history["chosen"].idxmax(), len(history)


def test_which_epoch_is_kept():
    losses = [5, 1, 4, 3, 2, 6]
    assert climb(losses) == (2, 2, 6)
    assert climb(losses, first_epoch=3) == (5, 5, 6)
    assert climb(losses, patience=2) == (2, 2, 4)
    assert climb([]) == (6, 6, 6)


def test_windows_end_at_their_bar():
    result = windows(torch.arange(6.0)[:, None], torch.tensor([2, 5]), 3)
    assert result[..., 0].tolist() == [[0, 1, 2], [3, 4, 5]]
    assert complete(np.array([1, 1, 0, 1, 1, 1], bool), 2).tolist() == [0, 1, 0, 0, 1, 1]


def test_settings_are_parsed_by_their_types():
    settings, label = assigned(
        DTML.defaults,
        DTML.usual_target,
        ["window = 15", "beta=1e-2", "time_attention=False", "patience=none", "up=0"],
    )
    assert (settings.window, settings.beta, settings.time_attention) == (15, 0.01, False)
    assert (label.down, label.up) == (-0.005, 0)


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [
        ("windw=5", "No setting is called 'windw'.*window"),
        ("window=0", "window can't be '0'"),
        ("window=2.5", "integer"),
        ("beta=nan", "finite"),
        ("stop_on=test", "'accuracy' or 'loss'"),
        ("hidden=30", "multiple of heads"),
        ("window", "name=value"),
        ("up=-1", "can't be above"),
        ("ends=open", "ends is one of close-close"),
    ],
)
def test_a_bad_setting_is_named(assignment, cause):
    with pytest.raises(UserError, match=cause):
        assigned(DTML.defaults, DTML.usual_target, [assignment])


@pytest.mark.parametrize(("epochs", "first"), [(3, 1), (10, 1), (40, 10)])
def test_a_short_training_still_leaves_validation_a_choice(epochs, first):
    settings, _ = assigned(DTML.defaults, DTML.usual_target, [f"epochs={epochs}"])
    assert settings.first_epoch == first
