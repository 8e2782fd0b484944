import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from layerloom.core.cluster.matrices import Stack
from layerloom.core.cluster.message import MessageError, ParameterMessage, read_message, write_message

KNOWN = {
    "00000000 00 00 00": ParameterMessage(),
    "00000000 01 00 00": ParameterMessage(converged=True),
    "00000000 00 01 00000000 00": ParameterMessage(current=[]),
    "3f000000 00 01 00000001 00000001 00000002 3f800000 c0000000 00": ParameterMessage(
        0.5, False, [np.array([[1, -2]])]
    ),
    "3e800000 01 01 00000001 00000002 00000002 3f800000 40000000 40400000 40800000"
    "01 00000001 00000001 00000001 bf800000": ParameterMessage(
        0.25, True, [np.array([[1, 3], [2, 4]]).T], [np.array([[-1]])]
    ),
}

matrices = st.none() | st.lists(arrays(np.float32, array_shapes(min_dims=2, max_dims=2, min_side=0)), max_size=3)
messages = st.builds(ParameterMessage, st.floats(width=32, allow_nan=False), st.booleans(), matrices, matrices)
quickly = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def contents(message):
    lists = [
        None if each is None else [(matrix.shape, matrix.astype("f4").tobytes()) for matrix in each]
        for each in (message.current, message.previous)
    ]
    return message.training_error, message.converged, lists


@pytest.mark.parametrize("text", KNOWN, ids=range(len(KNOWN)))
def test_horns_own_bytes(text):
    content = bytes.fromhex(text)
    assert write_message(KNOWN[text]) == content
    assert contents(read_message(content)) == contents(KNOWN[text])
    assert write_message(read_message(content)) == content


def test_any_byte_but_zero_is_true():
    assert contents(read_message(bytes.fromhex("00000000 7f ff 00000000 00"))) == (0, True, [[], None])


@quickly
@given(messages)
def test_a_message_is_read_whole_or_not_at_all(message):
    content = write_message(message)
    assert contents(read_message(content)) == contents(message)
    for wrong in (*(content[:length] for length in range(len(content))), content + b"\0", content * 2):
        with pytest.raises(MessageError):
            read_message(wrong)


@quickly
@given(st.integers(0, 2), st.integers(-(2**31), -1) | st.integers(5, 2**31 - 1), st.booleans())
def test_no_count_is_believed(place, claim, twice):
    counts = [1, 2, 2]
    counts[place] = claim
    if twice:
        counts[1:] = claim, claim
    content = bytes.fromhex("00000000 00 01") + struct.pack(">3i", *counts) + bytes(17)
    tracemalloc.start()
    try:
        with pytest.raises(MessageError, match=r"claims|cut short"):
            read_message(content)
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


def test_shapes_must_be_the_networks():
    stack = Stack([(2, 3, 2), (2,)])
    kernel, bias = np.arange(12.0).reshape(2, 3, 2), np.array([-1.0, 1.0])
    sent = read_message(write_message(ParameterMessage(current=stack.matrices([kernel, bias])))).current
    assert [matrix.shape for matrix in sent] == [(2, 6), (1, 2)]
    assert [each.tolist() for each in stack.arrays(stack.flat(sent))] == [kernel.tolist(), bias.tolist()]
    for wrong in (None, sent[:1], [sent[0].T, sent[1]], [*sent, sent[1]]):
        with pytest.raises(MessageError, match="but the network"):
            stack.flat(wrong)
