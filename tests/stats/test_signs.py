from collections import defaultdict

import pytest

from promptboard.stats.signs import wins_needed


@pytest.mark.parametrize("alpha", [0.05, 0.0125])
def test_a_fair_coin_ever_passes_with_a_chance_of_at_most_alpha(alpha):
    running, passed = {0: 1.0}, 0.0
    for toss in range(1, 81):
        following = defaultdict(float)
        for wins, chance in running.items():
            for now in (wins, wins + 1):
                if wins_needed(now, toss - now, alpha):
                    following[now] += chance / 2
                else:
                    passed += chance / 2
        running = following
    assert alpha / 2 < passed <= alpha
