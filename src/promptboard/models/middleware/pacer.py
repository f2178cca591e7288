"""Find the pace that a provider's rate limit allows, from the requests that it refuses.

A limit may be a count in a window, a bucket that refills, or a number of requests at once, and the provider
doesn't say which. So there are three controls: a pause, the requests in flight, and the gap between them.
"""

from __future__ import annotations

import math
import threading

# The first and the longest pause, in seconds, when the provider gives no hint.
FIRST_PAUSE, LONGEST_PAUSE = 0.1, 2.0
# By now a per-minute limit has reset, unless refused requests count too. Then only a full pause helps.
MINUTE = 65.0
# How often a request that waits for another to end checks again.
_POLL = 0.05
_FIRST_GAP = 0.02
# Fewer answers than this between two refusals mean that the gap is far too short, and not just slightly.
_FEW = 5
_LARGE_STEP, _SMALL_STEP = 1.8, 1.07
# The answers after which a small step is undone. The gap shrinks slowly before that, and quickly after.
# The longer a pace has worked, the longer it is used before a faster one is tried.
_SHORTEST_RECOVERY, _LONGEST_RECOVERY = 120, 1000


class Pacer:
    """One for each model. It delays nothing until a request is refused. Several threads may share it.

    Every request that ``admit`` allows is followed by ``answered``, ``refused`` or ``dropped``.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._in_flight, self._most_in_flight = 0, math.inf
        self._pause, self._paused_until = 0.0, -math.inf
        self._gap, self._longest_gap, self._next_send = 0.0, math.inf, -math.inf
        self._recovery = _SHORTEST_RECOVERY
        # When the first refusal came, when the latest series of them began, and when the latest came.
        self._first_refusal = self._series_began = math.inf
        self._last_refusal = -math.inf
        self._answers_since_first = self._answers_since_last = 0
        # When the one-minute pause ends, unless an answer has come since.
        self._silent_until = math.inf

    def admit(self, now: float) -> float:
        """0 if a request may go now. Otherwise, the seconds after which to ask again."""
        with self._lock:
            if (wait := max(self._next_send, self._paused_until) - now) > 0:
                return wait
            if self._in_flight + 1 > self._most_in_flight:
                return _POLL
            self._in_flight += 1
            self._next_send = now + self._current_gap()
            return 0.0

    def answered(self, sent: float) -> None:
        with self._lock:
            self._in_flight -= 1
            self._most_in_flight += 1 / self._most_in_flight
            self._answers_since_last += 1
            self._silent_until = math.inf
            self._answers_since_first += sent > self._first_refusal

    def dropped(self) -> None:
        """The request ended in a way that says nothing about the limit. The next one takes its turn."""
        with self._lock:
            self._in_flight -= 1
            self._next_send = -math.inf

    def refused(self, sent: float, now: float, hint: float | None) -> float:
        """``hint`` is the wait that the provider asked for. Returns the pause in seconds."""
        with self._lock:
            # Requests that were under way together met the same limit, so only the first of them counts.
            if sent >= self._last_refusal:
                self._slow_down(now)
            self._in_flight -= 1
            pause = max(hint or 0, MINUTE) if self._pause == MINUTE else hint or self._pause
            self._paused_until = max(self._paused_until, now + pause)
            return self._paused_until - now

    def waited_in_vain(self, sent: float, hint: float | None) -> bool:
        """Whether a request was refused after a one-minute pause, which resets any per-minute limit."""
        return sent >= self._silent_until and (hint or 0) <= MINUTE

    def refusing_for(self, now: float) -> float:
        """For how many seconds every request has been refused."""
        with self._lock:
            return 0.0 if self._answers_since_last else max(0.0, now - self._series_began)

    def _slow_down(self, now: float) -> None:
        self._most_in_flight = max(1.0, min(self._most_in_flight, self._in_flight) / 2)
        if not self._pause:
            self._first_refusal = self._series_began = now
            self._pause = FIRST_PAUSE
        elif self._answers_since_last:
            self._widen_gap(now)
            self._pause, self._series_began = FIRST_PAUSE, now
        elif now - self._series_began < MINUTE:
            self._pause = min(2 * self._pause, LONGEST_PAUSE)
        else:
            self._pause, self._silent_until = MINUTE, now + MINUTE
        self._last_refusal, self._answers_since_last = now, 0

    def _widen_gap(self, now: float) -> None:
        # No gap need be longer than the mean time between the answers so far. Without this bound, an
        # overloaded server that refuses at random would widen the gap without end.
        if self._answers_since_first >= _FEW:
            granted = (now - self._first_refusal) / (self._answers_since_first - 1)
            self._longest_gap = min(self._longest_gap, granted)
        gap = self._current_gap()
        step = _LARGE_STEP if self._answers_since_last < _FEW else _SMALL_STEP
        self._gap = min(self._longest_gap, max(_FIRST_GAP, gap * step))
        self._recovery = min(max(_SHORTEST_RECOVERY, 3 * self._answers_since_last), _LONGEST_RECOVERY)

    def _current_gap(self) -> float:
        return self._gap * math.exp(-math.log(_SMALL_STEP) * (self._answers_since_last / self._recovery) ** 3)
