import random

import pytest

from promptboard.advice.dataset import smallest_change
from promptboard.stats.paired import Differences


@pytest.mark.parametrize(("count", "churn"), [(50, 0.1), (400, 0.1), (200, 0)])
def test_the_detectable_change_is_found_about_four_times_in_five(count, churn):
    change, pick = smallest_change(count, churn), random.Random(0)
    weights = [churn / 2 + change, churn / 2, 1 - churn - change]
    found = [
        Differences(pick.choices([1, -1, 0], weights, k=count), final=True).above(0) for _ in range(1000)
    ]
    assert 0.72 < sum(found) / 1000 < 0.88
