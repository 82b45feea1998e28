"""The floor: no engine at all."""

from pydantic_core import from_json, to_json

from benchmarks.work import STOP, Ended, Work, answer_until, resuming


class _Conversation:
    def paused_at(self, iteration: int) -> str:
        return answer_until(self, '{"iterations":0,"answer":""}', iteration)

    def cycle(self, saved: str, answer: str) -> str | Ended:
        state = {"iterations": from_json(saved)["iterations"] + 1, "answer": answer}
        return Ended(**state) if answer == STOP else to_json(state).decode()


def resume(iteration: int) -> Work:
    return resuming(_Conversation(), iteration)
