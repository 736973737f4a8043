import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from boostdrift.support import archive
from boostdrift.support.files import replacing, write

leaves = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary()
)
keys = st.text() | st.integers() | st.sampled_from(["$array", "$record", "$items"])


@given(
    st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(keys, inner), max_leaves=8)
)
def test_anything_comes_back_as_it_went(content):
    assert archive.loads(archive.dumps(content)) == content == archive.unpack(archive.pack(content))


def test_packed_arrays_come_back_and_damage_is_noticed():
    arrays = [np.arange(6.0).reshape(2, 3).T, np.array(["a", "bc"]), np.zeros((0, 2), "<i4")]
    raw = archive.pack(arrays)
    assert archive.digest(archive.unpack(raw)) == archive.digest(arrays)
    for damaged in (b"", raw[:-1], raw[:-1] + b"x"):
        with pytest.raises(ValueError, match="damaged"):
            archive.unpack(damaged)


def test_a_digest_ignores_layout_but_not_type():
    values = np.arange(6.0).reshape(2, 3)
    assert archive.digest(values) == archive.digest(np.asfortranarray(values))
    assert archive.digest(values) != archive.digest(values.astype(np.float32))


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    write(tmp_path / "file", "old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "file") as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
