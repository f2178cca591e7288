import pytest

from promptboard.stats import exact


def test_the_tails_are_the_textbook_values():
    assert exact.binomial_tail(8, 10, 0.5) == pytest.approx(56 / 1024)
    assert exact.fisher_tail(3, 4, 1, 4) == pytest.approx(17 / 70)
    assert exact.fisher_tail(0, 4, 0, 0) == exact.binomial_tail(0, 4, 0) == 1


def test_a_test_that_cannot_reach_the_level_takes_no_share_of_it():
    assert exact.tests_that_count([1e-6] * 3 + [0.5] * 100, 0.05) == 3
