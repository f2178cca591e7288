import pytest

from promptboard.evals.diagnosis.breaches import Ban, breach


@pytest.mark.parametrize(
    ("ban", "reply", "is_broken"),
    [
        (Ban("delayed", "phrase"), "We ship without delay.", False),
        (Ban("delayed", "phrase"), "It is **Delayed**.", True),
        (Ban("one", "phrase"), "Step 1: unplug it.", False),
        (Ban("没问题", "start"), "沒問題，馬上處理。", True),
        (Ban("退款", "topic", "承诺"), "我們承諾退款。", True),
    ],
)
def test_a_quoted_word_is_banned_as_written_in_either_script(ban, reply, is_broken):
    assert bool(breach(ban, reply, [])) is is_broken
