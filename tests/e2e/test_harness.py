"""The harness must be able to fail."""

import base64
import urllib.parse

import pytest

from harness import eventually, leaks
from harness.fields import mismatch

CANARY = "canary/with+odd characters?>"


@pytest.mark.parametrize("outer", range(3))
@pytest.mark.parametrize("inner", range(3))
def test_the_leak_search_sees_through_encodings(inner, outer):
    once = base64.b64encode(b"x" * inner + CANARY.encode() + b"tail")
    twice = base64.b64encode(b"y" * outer + once + b"tail")
    for text in (CANARY, once, twice):
        assert leaks.holds(text, CANARY)
        assert leaks.holds(urllib.parse.quote(text, safe=""), CANARY)
        assert not leaks.holds(text, "another-canary-altogether")
    assert list(leaks.pointers_holding({"a": ["clean", once.decode()]}, CANARY)) == ["/a/1"]


@pytest.mark.parametrize(
    ("pointer", "right", "wrong"),
    [
        ("/list/[type=A]/n", 1, 2),
        ("/list/0/n", {"$any": True}, None),
        ("/missing", None, {"$any": True}),
        ("/a~1b/|base64", {"$regex": "^hi$"}, {"$regex": "^ho"}),
        ("/set", {"$set": [2, 1]}, {"$set": [1]}),
    ],
)
def test_expectations_tell_right_from_wrong(pointer, right, wrong):
    obj = {"list": [{"type": "A", "n": 1}], "a/b": "aGk=", "set": [1, 2]}
    assert mismatch(obj, {pointer: right}) is None
    assert pointer in mismatch(obj, {pointer: wrong})


def test_waiting_ends_in_a_failure():
    with pytest.raises(AssertionError, match="for nothing"):
        eventually(lambda: False, "nothing", timeout=0)
