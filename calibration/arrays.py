"""Array types, and the one form in which the compiled gaze routines take their input."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

FloatArray = NDArray[np.float64]
BoolArray = NDArray[np.bool_]


def frozen_floats(values: ArrayLike) -> FloatArray:
    """A read-only, contiguous float64 view. Numba would compile anew for each other kind of array."""
    view = np.ascontiguousarray(values, np.float64).view()
    view.setflags(write=False)
    return view
