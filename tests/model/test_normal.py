import numpy as np

from model.normal import normal_pairs


def test_noise_is_the_box_muller_transform_of_numpys_uniform_numbers():
    """A published seed must keep giving its result."""
    ours, numpys = (np.random.Generator(np.random.SFC64(3)) for _ in range(2))
    for rows, pairs in ((3, 7), (1, 500)):
        u, v = numpys.random((rows, 2, pairs), np.float32).astype(float).swapaxes(0, 1)
        point = np.sqrt(-2 * np.log1p(-u)) * np.exp(2j * np.pi * v)
        expected = np.stack([point.real, point.imag], axis=1)
        np.testing.assert_allclose(normal_pairs(ours, rows, pairs), expected, atol=1e-5)
