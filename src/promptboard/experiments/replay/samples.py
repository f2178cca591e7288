"""Choose the few cases whose requests and replies the lock holds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping

from promptboard.capture.calls import Observation, SeenCall
from promptboard.capture.templates import mask
from promptboard.core.jsondata import digest
from promptboard.core.messages import ToolCall
from promptboard.lockfile.recording import RecordedReply

# More are taken only if these don't reach every prompt.
FEWEST, MOST = 3, 6
_LONGEST_LABEL = 200


def choose_samples(observations: Mapping[str, Observation]) -> list[str]:
    """Cases that reach every prompt, and then as many different routes, settings and lines as can be."""
    features = {case: _features(each) for case, each in observations.items()}
    # Code that cuts or limits a text acts on the longest first.
    for measure in (_reply_length, _request_length):
        features[max(observations, key=lambda case: measure(observations[case]))][1].add(measure)
    chosen: list[str] = []
    while features:
        best = max(features, key=lambda case: tuple(map(len, features[case])))
        covered = features.pop(best)
        if not covered[0] and len(chosen) >= (MOST if any(covered) else FEWEST):
            break
        chosen.append(best)
        for groups in features.values():
            for own, known in zip(groups, covered, strict=True):
                own -= known
    return chosen


def _reply_length(observation: Observation) -> int:
    return max((len(call.reply.text) for call in observation.calls if call.reply), default=0)


def _request_length(observation: Observation) -> int:
    return sum(len(each.text) for call in observation.calls for each in call.request.messages)


def _features(observation: Observation) -> list[set[Hashable]]:
    """In groups, the most important first."""
    calls = observation.calls
    return [
        {call.prompt for call in calls},
        {
            tuple(call.prompt for call in calls),
            *((c.prompt, c.request.model, digest(c.request.settings)) for c in calls),
        },
        {
            hash((call.prompt, line))
            for call in calls
            for text in call.slot_texts.values()
            for line in mask(text, call.known).split("\n")
        },
        {(call.prompt, label) for call in calls if (label := _label_of(call))},
    ]


def _label_of(call: SeenCall) -> RecordedReply | None:
    """A short reply, without the ids of its tool calls, which differ every time."""
    if not (reply := call.reply) or call.status >= 300:
        return None
    calls = tuple(ToolCall(f"call_{n}", each.name, each.arguments) for n, each in enumerate(reply.tool_calls))
    size = len(reply.text) + sum(len(each.arguments) for each in calls)
    return RecordedReply(reply.text, reply.finish, calls) if size <= _LONGEST_LABEL else None


def labelling_prompts(observations: Iterable[Observation]) -> set[str]:
    """The prompts whose short replies repeat. Those choose branches, and say little of any one case."""
    labels = defaultdict(list)
    for call in (call for each in observations for call in each.calls):
        if label := _label_of(call):
            labels[call.prompt].append(label)
    return {prompt for prompt, each in labels.items() if 2 * len(set(each)) <= len(each)}
