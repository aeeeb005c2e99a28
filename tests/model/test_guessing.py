import numpy as np
import pytest

from model.errors import ModelError
from model.guessing import fill_with_guesses


@pytest.mark.parametrize(
    ("held", "order_shape"),
    [
        ([[[-1, -1, -1]]], (1, 2)),
        ([[[-1, 0], [-1, 0]]], (1, 4)),
        ([[-1, 0]], (1, 4)),
        ([[[-1, 0]]], (4,)),
        ([[[-1, 256]]], (1, 4)),
        ([[[-1, np.nan]]], (1, 4)),
        ([[[-1, 0]]], (1, 65)),
    ],
)
def test_arrays_that_do_not_fit_are_refused(held, order_shape):
    with pytest.raises(ModelError, match="fill_with_guesses got shapes"):
        fill_with_guesses(np.array(held), np.zeros(order_shape))


def test_the_last_of_the_most_objects_is_not_named_twice_and_the_type_is_kept():
    chosen = fill_with_guesses(np.array([[[63, -1]]], np.int64), np.linspace(0.9, 0, 64)[None])
    assert (chosen.tolist(), chosen.dtype) == ([[[63, 62]]], np.int64)
