"""A shared watch takes equal metadata for equal content, which holds only while the API server behaves like this."""

import time


def test_a_change_of_content_alone_shows_in_the_metadata(api, namespace):
    metadata = {"namespace": namespace, "name": "dated"}
    data = {"a": "YQ==", "b": "YQ=="}
    first = api.create({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data})
    time.sleep(1.1)  # The times are in seconds.
    changed = api.patch(first, {"data": {"a": "Yg=="}})
    removed = api.patch(first, {"data": {"b": None}})
    before, after, last = (version["metadata"]["managedFields"] for version in (first, changed, removed))
    assert before[0]["time"] < after[0]["time"] and after != last
