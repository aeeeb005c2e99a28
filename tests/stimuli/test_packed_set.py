from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from stimuli.compact_sets import compact_sets
from stimuli.design import Design
from stimuli.errors import StimulusError
from stimuli.generation import generate_one
from stimuli.packed_set import packed, read_packed

KINDS = {
    "discs": {},
    "blanks": {"blank_s": 0.25, "duration_s": 1.5},
    "pictures": {"objects": {"kind": "pictures"}, "occlusion": 0.2},
    "rings": {"motion": "orbit", "load": 2},
}


def made(kind):
    return generate_one(Design(**{"duration_s": 0.5} | KINDS[kind]), "a", seed=1)


@pytest.mark.parametrize("kind", KINDS)
def test_a_set_comes_back_exactly_and_arrow_alone_can_read_it(tmp_path, kind):
    (path := tmp_path / "a.arrow").write_bytes(packed(before := made(kind)))
    after = read_packed(path)
    assert (after.design, after.credit) == (before.design, before.credit)
    np.testing.assert_equal(after.pictures, before.pictures)
    for name in ("time_s", "xy_deg", "visible", "territory", "size_deg"):
        np.testing.assert_equal(*(getattr(each.scene("a"), name) for each in (after, before)), strict=True)
    column = pa.ipc.open_file(path.read_bytes()).get_batch(0)["a/xy_deg"]
    np.testing.assert_array_equal(column.to_numpy_ndarray()[0], before.scene("a").xy_deg)


def test_a_file_that_is_cut_blanked_or_changed_is_refused_by_name(tmp_path):
    whole, path = packed(scenes := made("discs")), tmp_path / "a.arrow"
    position = scenes.scene("a").xy_deg[3, 0].tobytes()
    for content in (b"", whole[:-100], bytes(len(whole)), whole.replace(position, bytes(16))):
        path.write_bytes(content)
        with pytest.raises(StimulusError, match=r"(?s)a\.arrow: .*Restore it"):
            read_packed(path)


def test_compact_sets_equal_their_originals_and_share_what_is_alike():
    faster = generate_one(Design(duration_s=0.5, speed_deg_s=9), "a", seed=2)
    narrow = replace(faster.scene("a"), xy_deg=faster.scene("a").xy_deg.astype(np.float32).astype(float))
    before = [*map(made, KINDS), replace(faster, scenes={"a": narrow})]
    after = compact_sets(before)
    assert [(each.design, each.hash) for each in after] == [(each.design, each.hash) for each in before]
    assert [each.scene("a").xy_deg.itemsize for each in after] == [8] * len(KINDS) + [4]
    assert after[0].design.turning is after[-1].design.turning
    assert after[0].scene("a").time_s is after[-1].scene("a").time_s
