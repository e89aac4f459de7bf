import datetime as dt
import json
from collections import Counter, OrderedDict, defaultdict, deque
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from grader.running.boundary.codec import Decoder, Encoder


def refuse(*value):
    raise TypeError(f"not copied: {value}")


def decode(tree, block=b""):
    return Decoder(refuse, memoryview(block)).decode(json.loads(json.dumps(tree)))


def copied(value):
    encoder = Encoder(refuse)
    return decode(encoder.encode(value), b"".join(encoder.chunks))


@pytest.mark.parametrize(
    "value",
    [
        [None, True, -0.0, float("nan"), float("inf"), 2j, -(7**400), "é\ud800", b"\0", ...],
        [i / 7 for i in range(100)],
        {(1, 2): {3}, frozenset([4]): bytearray(b"x"), None: range(1, 9, 2), 5: slice(None, 2)},
        [Counter("aab"), OrderedDict(b=1, a=2), deque([1], 3), defaultdict(None, a=1)],
        [Fraction(1, 3), Decimal("0.10"), Path("a/b"), dt.timedelta(1, 2, 3)],
        [dt.date(2020, 1, 2), dt.datetime(2020, 1, 2, 3, tzinfo=dt.UTC), dt.time(4)],
        [np.float32(0.1), np.int8(3), np.True_, np.str_("a"), np.str_(""), np.dtype("i2")],
        [np.zeros((0, 3)), np.array(1.5), np.arange(9)[::-2], np.array(["ab", "c"])],
        [np.array([1, "a", [2]], object), np.zeros(2, [("a", "i4"), ("b", "f8", (2,))])],
        [np.array(["2020-01"], "datetime64[M]"), np.ma.masked_less([1, 2], 2), np.ones(2, ">f4")],
        [torch.ones(2, 3).T, torch.tensor(1j).conj(), torch.zeros(0, 2), torch.tensor([True])],
        [torch.ones(2, dtype=torch.bfloat16), torch.ones(1, requires_grad=True)],
        [torch.Size([2]), torch.float64, torch.device("cpu"), torch.ones(1).expand(3)],
        [pd.Timestamp("2020-01-01", tz="Europe/London"), pd.Timedelta(5), pd.NA, pd.NaT],
    ],
)
def test_a_copy_is_the_same_value_of_the_same_type(value):
    assert repr(copied(value)) == repr(value)


def test_tables_keep_their_dtypes_and_indexes():
    frame = pd.DataFrame(
        {
            "text": ["a", None, "c"],
            "mixed": [1, "b", None],
            "nullable": pd.array([1, None, 3], "Int64"),
            "binned": pd.cut([1, 5, 9], 2),
            "zoned": pd.date_range("2020", periods=3, tz="Asia/Tokyo"),
            "month": pd.period_range("2020-01", periods=3, freq="M"),
            "number": np.float32([1, np.nan, 3]),
        },
        index=pd.date_range("2020", periods=3, name="day"),
    )
    for table in (frame, frame.set_index(["text", "binned"]), frame.iloc[:0], frame[[]]):
        pd.testing.assert_frame_equal(copied(table), table)
    pd.testing.assert_series_equal(copied(frame["number"]), frame["number"])


def test_an_array_keeps_its_order_and_whether_it_is_writeable():
    array = np.asfortranarray(np.arange(6.0).reshape(2, 3))
    array.flags.writeable = False
    copy = copied(array)
    assert (copy == array).all()
    assert copy.flags.f_contiguous
    assert not copy.flags.writeable


def test_shared_parts_stay_shared():
    first, second = copied([[0]] * 2)
    assert first is second


def nested(depth):
    return ["list", nested(depth - 1)] if depth else 0


@pytest.mark.parametrize(
    "tree",
    [
        ["numpy.ndarray", "|O", ["tuple", 1], "C", True, ["bytes", 0, 8]],
        ["numpy.ndarray", "<f8", ["tuple", 10**12], "C", True, ["bytes", 0, 8]],
        ["torch.Tensor", ["tuple", "torch.int8", ["tuple", 10**12], 10**12], None, None],
        ["bytearray", 10**12],
        ["list", ["bytes", 0, 8], ["bytes", 0, 8]],
        ["bytes", 0, 9],
        ["os.system", "true"],
        nested(300),
    ],
)
def test_a_forged_tree_is_refused(tree):
    with pytest.raises((ValueError, TypeError, KeyError)):
        decode(tree, bytes(8))
