"""From Arrow to NumPy. Arrow's own `to_numpy` imports pandas, which takes a fifth of a second."""

import numpy as np
import pyarrow as pa


def as_array(column: pa.Array) -> np.ndarray:
    """A column of numbers, with NaN where one is missing."""
    if column.null_count:
        return pa.record_batch([column], [""]).to_tensor(null_to_nan=True).to_numpy()[:, 0]
    return np.from_dlpack(column)
