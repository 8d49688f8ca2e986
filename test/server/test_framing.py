"""Requests out of bytes, however those are cut up or damaged."""

import contextlib

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from carla_sensor_sim.server.framing import MAX_REQUEST, MAX_STRUCTURED, FramingError, Request, RequestReader

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**64 - 1) | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=4),
    max_leaves=8,
)
REQUESTS = st.builds(
    Request, st.integers(0, 2**32 - 1), st.text(), st.booleans(), st.lists(VALUES, max_size=3)
)


def encoded(request):
    return msgpack.packb([0, request.id, request.name, [[not request.is_awaited], *request.arguments]])


def read(data, piece=2**18):
    reader, requests = RequestReader(), []
    for start in range(0, len(data), piece):
        reader.feed(data[start : start + piece])
        requests += iter(reader.next, None)
    return requests


@given(st.lists(REQUESTS, max_size=4), st.integers(1, 50))
def test_requests_come_out_the_same_however_the_bytes_are_cut(requests, piece):
    assert read(b"".join(map(encoded, requests)), piece) == requests


@given(REQUESTS, st.data())
def test_damaged_bytes_give_requests_or_a_framing_error(request, data):
    whole = encoded(request)
    start = data.draw(st.integers(0, len(whole)))
    damaged = whole[:start] + data.draw(st.binary(max_size=8)) + whole[start + data.draw(st.integers(0, 4)) :]
    with contextlib.suppress(FramingError):
        for found in read(damaged + whole, data.draw(st.integers(1, 50))):
            assert (type(found.name), type(found.arguments)) == (str, list)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"GET / HTTP/1.1\r\n", "list of four"),
        (b"\x94\xc1", "not valid"),
        (b"\x94" + b"\x91" * 5000, "nested too deeply"),
        (msgpack.packb([1, 0, None, None]), "not a request"),
        (msgpack.packb([0, 0, "version", []]), "not a request"),
        (msgpack.packb([0, 0, "version", [[False], {"a": 1}]]), "foreign"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_request_is_refused(data, cause):
    with pytest.raises(FramingError, match=cause):
        read(data)


def test_a_claimed_length_is_waited_for_only_up_to_the_limit():
    start = b"\x94\x00\x00\xdb\xff\xff\xff\xff"
    assert read(start) == read(b"\x94\xdd\xff\xff\xff\xff") == []
    with pytest.raises(FramingError, match="limit of 64 MiB"):
        read(start + bytes(MAX_REQUEST))


def test_only_text_may_make_a_request_long():
    request = Request(1, "copy_opendrive_to_file", True, ["x" * 2 * MAX_STRUCTURED, [2.0] * 7])
    assert read(encoded(request)) == [request]
    nested = []
    for _ in range(7):
        nested = [nested] * 8
    for arguments in ([[0] * MAX_STRUCTURED], [nested]):
        with pytest.raises(FramingError, match="2 MiB of lists"):
            read(encoded(request._replace(arguments=arguments)))
