"""`make eval` keeps a provider's replies, and none of its errors."""

import runpy

import pytest

from cluster import ROOT
from stub_model import API_KEY, Error, Half, Raw, in_order

reply_cache = runpy.run_path(str(ROOT / "test/eval/reply_cache.py"))


def test_only_a_completion_is_kept(stub, tmp_path):
    troubles = [Error(500), Raw({"error": {"message": "Busy."}}), Raw("<html>"), Half()]
    model = stub.add_model("m", in_order(*troubles, "Hello."))
    cache = reply_cache["ReplyCache"](stub.url, API_KEY, tmp_path)
    request = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi."}]}

    for _ in troubles:
        with pytest.raises(reply_cache["ProviderError"]):
            cache.complete(request)
    for _ in range(2):
        assert cache.complete(request)["choices"][0]["message"]["content"] == "Hello."
    assert len(model.requests) == len(troubles) + 1
