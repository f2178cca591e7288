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


@pytest.mark.parametrize("sizes", [[1, 2, 3, 4] * 25, [40] * 4 + [1] * 96])
def test_weighted_differences_seldom_show_a_change_that_is_not_there(sizes):
    pick, claims = random.Random(0), 0
    for _ in range(300):
        weights = [size / max(sizes) for size in pick.sample(sizes, len(sizes))]
        values = [pick.choice([-1, 1]) if weight > min(weights) else 0 for weight in weights]
        looks = [Differences(values[:n], weights=weights[:n], final=n == 100) for n in range(20, 101, 20)]
        claims += any(each.above(0) or each.below(0) for each in looks)
    assert claims / 300 <= 0.05


@pytest.mark.parametrize("sizes", [[30] * 3 + [1] * 200, [10] * 10 + [1] * 200])
def test_a_few_heavy_differences_that_happen_to_be_zero_do_not_show_sameness(sizes):
    weights = [size / max(sizes) for size in sizes]
    assert not Differences([0] * len(sizes), weights=weights, final=True).within(0.05)
    assert Differences([0] * len(sizes), final=True).within(0.05)
