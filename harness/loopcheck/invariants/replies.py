"""Checks that no reply comes before an answer, or another reply, that the oracle puts ahead of it."""

from collections import Counter, deque
from collections.abc import Iterator

from loopcheck.invariants.model import Evidence, Violation
from loopcheck.invariants.progress import Progress, progress_of
from loopcheck.invariants.wording import name, where
from loopcheck_strategies.oracle import Lane, Utterance


def check_reply_order(evidence: Evidence, run: int) -> Iterator[Violation]:
    """A reply does not say which concurrent item sent it, so it stands for every one that could have."""
    unsent: dict[str, dict[Lane, deque[Utterance]]] = {}
    for one in evidence.expected[run].utterances:
        unsent.setdefault(one.step.id, {}).setdefault(one.lane, deque()).append(one)
    if not unsent:
        return
    perhaps_sent, credit, checked = set[int](), Counter[str](), 0
    for progress in progress_of(evidence, run):
        for reply in progress.replies[checked:]:
            queues = [queue for queue in unsent.get(reply, {}).values() if queue]
            for queue in [queue for queue in queues if _may_come(queue[0], perhaps_sent, progress)]:
                perhaps_sent.add(queue.popleft().order)
                credit[reply] += 1
            credit[reply] -= 1
            if credit[reply] < 0:
                if queues:  # Otherwise there is one too many, which the count of replies shows.
                    yield _too_soon(queues[0][0], perhaps_sent, progress, run)
                return
        checked = len(progress.replies)


def _may_come(one: Utterance, sent: set[int], progress: Progress) -> bool:
    return sent.issuperset(one.after_replies) and not progress.unanswered_among(one.after)


def _too_soon(one: Utterance, sent: set[int], progress: Progress, run: int) -> Violation:
    if ask := progress.unanswered_among(one.after):
        symptom, earlier = "reply-early", f"the answer to {name(ask)}"
    else:
        first = progress.expected.utterances[next(order for order in one.after_replies if order not in sent)]
        symptom, earlier = "reply-out-of-order", first.step.id + where(first.path)
    sentence = f"{one.step.id}{where(one.path)} should have come after {earlier}, but came before it."
    return Violation("no-double-count", symptom, sentence, "reply", one.step.id, progress.turn, run)
