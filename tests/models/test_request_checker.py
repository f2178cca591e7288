"""The checker that the provider tests rely on."""

import pytest

from tests.support.providers import CHAT, PARAMS, fits


@pytest.mark.parametrize("wrong", [{"text": "x", "extra": 1}, {"text": 5}, {}])
def test_type_check_sees_a_wrong_part_deep_in_a_request(wrong):
    def body(part):
        return {"model": "m", "messages": [{"role": "user", "content": [{"type": "text", **part}]}]}

    assert fits(body({"text": "x"}), PARAMS[CHAT])
    assert not fits(body(wrong), PARAMS[CHAT])
