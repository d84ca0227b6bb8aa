import numpy as np
import pytest
import scipy.sparse as sp

import fastrust as fr
from fastrust.learners.segments import segment_lengths

pytestmark = pytest.mark.one_backend


def test_lengths_follow_the_paper():
    assert segment_lengths(100, 20).tolist() == [5] * 20
    assert segment_lengths(10, 4).tolist() == [3, 3, 3, 1]
    assert segment_lengths(11, 7).tolist() == [1] * 6 + [5]
    for n_bits in range(1, 130):
        for k in range(1, n_bits + 1):
            lengths = segment_lengths(n_bits, k)
            assert (len(lengths), lengths.sum()) == (k, n_bits) and lengths.min() > 0


@pytest.mark.parametrize("scale", [True, False])
def test_every_accepted_shape_round_trips(scale):
    rng = np.random.default_rng(0)
    shapes = [(n, k) for n in range(1, 14) for k in range(1, n + 2)]
    shapes += [(n, 1) for n in range(14, 54)] + [(106, 2), (107, 3), (100, 15), (1000, 159)]
    for n_bits, k in shapes:
        bits = np.vstack(
            [
                rng.integers(2, size=(300, n_bits)),
                np.eye(n_bits),
                1 - np.eye(n_bits),
                np.ones(n_bits),
            ]
        )
        encoder = fr.SegmentEncoder(k, scale=scale).fit(bits)
        np.testing.assert_array_equal(encoder.inverse_transform(encoder.transform(bits)), bits)


def test_what_would_lose_bits_is_refused():
    with pytest.raises(ValueError, match="n_segments=2"):
        fr.SegmentEncoder(1).fit(np.ones((1, 54)))
    with pytest.raises(ValueError, match="codes"):
        fr.SegmentEncoder(1).fit(np.ones((1, 5))).inverse_transform([[17]])


def test_sparse_rows_are_read_and_left_alone(tmp_path):
    matrix = sp.csr_array(([1.0, 1.0, 1.0, 0.0], [4, 0, 0, 2], [0, 4]), (1, 5))
    fr.SegmentEncoder(1).fit(matrix).save(tmp_path / "m")
    assert fr.load(tmp_path / "m").transform(matrix).tolist() == [[17 / 31]]
    assert matrix.indices.tolist() == [4, 0, 0, 2]
