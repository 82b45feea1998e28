"""How a paused run departs from the unpaused ones."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple, TypeVar

from loopcheck.audit.langgraph.records import Ask, Effect, Mode, Plain, Record, Site
from loopcheck.audit.langgraph.sheet import ID
from loopcheck.audit.langgraph.values import Difference, blurred, contrast, differences, show, show_path, without_clocks
from loopcheck.text import counted

T = TypeVar("T")
K = TypeVar("K")


class Symptom(NamedTuple):
    kind: str
    subject: str
    sentence: str
    site: Site
    is_plain: bool = False
    """The paused run shows it by itself, whatever the unpaused ones do."""

    @property
    def key(self) -> tuple[str, ...]:
        return self.kind, self.subject, self.site.node


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def symptoms(controls: Sequence[Record], trial: Record, mode: Mode, ignored: Sequence[str]) -> list[Symptom]:
    """The most telling first."""
    found = [*_swallowed(trial), *_misdelivered(trial), *_replayed(controls, trial), *_ending(trial)]
    # Work under way in a crash may run again, and what it stored then stays stored.
    spare = [one for one in trial.effects if mode == "crash within" and one.site.request in trial.crashes]
    if trial.ending != "died":
        found += _untaken(trial)
        found += _asks(controls, trial, may_repeat=mode == "crash within")
        found += _counts(controls, trial, spare)
    if trial.ending == "done" and all(effect.kind == "model" for effect in spare):
        found += _state(controls, trial, is_restored=mode in ("repeat", "crash between", "crash within"))
        found += _stored(controls, trial)
        found += [] if spare else _contents(controls, trial)
    firsts = [same[0] for same in grouped(found, lambda symptom: symptom.key).values()]
    return [
        one
        for one in firsts
        if not any(
            fnmatchcase(one.subject, name) or one.subject.startswith((f"{name}.", f"{name}[")) for name in ignored
        )
    ]


def _swallowed(trial: Record) -> Iterator[Symptom]:
    for ask in trial.asks:
        if ask.caught_at or (ask.caught_at == "" and trial.ending != "error"):
            sentence = (
                f"The ask {show(ask.question)} never reaches the user: its interrupt is caught, and the run goes on."
            )
            yield Symptom("swallowed", "", sentence, ask.site._replace(line=ask.caught_at or ask.site.line), True)


def reworded(trial: Record) -> Iterator[tuple[Ask | None, Ask]]:
    """Each ask that took an answer which was given to another question, after that question."""
    given = grouped(trial.given, lambda one: (one.ask.site.task, one.ask.position))
    for ask in trial.asks:
        if ask.answered:
            shown = [one.ask for one in given[ask.site.task, ask.position] if one.request <= ask.site.request]
            if not shown or shown[-1].question != ask.question:
                yield shown[-1] if shown else None, ask


def _misdelivered(trial: Record) -> Iterator[Symptom]:
    outcome = ""
    for shown, ask in reworded(trial):
        if shown is None:
            sentence = f"The ask {show(ask.question)} got an answer, though it was never shown."
            yield Symptom("unasked", "", sentence, ask.site, True)
            continue
        if blurred(shown.question) == blurred(ask.question):
            # A new id matters only if the run goes on to use it, since the user approved another.
            outcome = outcome or repr([trial.state, *(effect.content for effect in trial.effects)])
            before, after = (set(ID.findall(without_clocks(repr(one.question)))) for one in (shown, ask))
            if not any(token in outcome for token in after - before):
                continue
        sentence = f"The user answered {show(shown.question)}, but the answer went to {show(ask.question)}."
        yield Symptom("misdelivered", "", sentence, ask.site, True)


def label(effect: Effect) -> str:
    kinds = {"tool": "the tool {}", "function": "{}()", "store": "the write to the store", "file": "the append to {}"}
    return kinds.get(effect.kind, "{}").format(effect.name)


def _identity(effect: Effect) -> tuple[str, str, str]:
    return effect.kind, "" if effect.kind == "store" else effect.name, effect.site.node


def _how_often(effect: Effect, times: int, usual: int) -> str:
    text = label(effect) if effect.kind == "function" else label(effect)[0].upper() + label(effect)[1:]
    verb = "happens" if effect.kind in ("store", "file") else "is called"
    example = {"model": "", "store": f", at {effect.name}"}.get(effect.kind, f", with {show(effect.content)}")
    return f"{text} {verb} {counted(times, 'time')} instead of {usual}{example}."


def _subject(effect: Effect) -> str:
    return effect.name if effect.kind in ("tool", "function") else effect.kind


def repeats(trial: Record) -> Iterator[Effect]:
    """Effects that a node had already had when it paused, and had again on its way back to the ask."""
    first: dict[tuple[object, ...], int] = {}
    for effect in trial.effects:
        earlier = first.setdefault((effect.site.task, *_identity(effect)), effect.site.request)
        if effect.replayed and earlier < effect.site.request:
            yield effect


def _replayed(controls: Sequence[Record], trial: Record) -> Iterator[Symptom]:
    usual, times = Counter(map(_identity, controls[0].effects)), Counter(map(_identity, trial.effects))
    store_differs = not trial.crashes and trial.ending == "done" and any(_stored(controls, trial))
    for same in grouped(repeats(trial), _identity).values():
        effect = same[0]
        if effect.kind != "store" or store_differs:
            sentence = _how_often(effect, times[_identity(effect)], usual[_identity(effect)])
            yield Symptom("repeated", _subject(effect), sentence, effect.site, effect.kind != "store")


def _ending(trial: Record) -> Iterator[Symptom]:
    if trial.ending in ("error", "died"):
        yield Symptom("fails", "", f"The run fails, though not when unpaused: {trial.error}", trial.error_site)
    elif trial.ending == "endless":
        site = trial.asks[-1].site if trial.asks else Site()
        sentence = (
            f"The run is still going after {counted(len(trial.given), 'answer')}; unpaused, it has ended by then."
        )
        yield Symptom("endless", "", sentence, site)


def _untaken(trial: Record) -> Iterator[Symptom]:
    taken = {(ask.site.task, ask.position) for ask in trial.asks if ask.answered}
    for ask, _, request in trial.given if trial.ending == "done" else ():
        if (ask.site.task, ask.position) not in taken:
            sentence = f"The answer to {show(ask.question)} is lost: the resumed run never comes back to that ask."
            yield Symptom("lost", "question", sentence, ask.site._replace(request=request))


def _asks(controls: Sequence[Record], trial: Record, may_repeat: bool) -> Iterator[Symptom]:
    def by_node(record: Record) -> dict[str, list[Ask]]:
        asks = [one.ask for one in record.given]
        if may_repeat:
            asks = list({(ask.site.task, ask.position): ask for ask in asks}.values())
        return grouped(sorted(asks, key=lambda ask: ask.site.place), lambda ask: ask.site.node)

    expected, actual = [by_node(control) for control in controls], by_node(trial)
    for node in list(expected[0] | actual):
        usual, asks = expected[0][node], actual[node]
        if len(asks) > len(usual) or (len(asks) < len(usual) and trial.ending == "done"):
            site = asks[len(usual)].site if len(asks) > len(usual) else usual[0].site._replace(request=0)
            yield Symptom("asks", "", f"{node} asks {counted(len(asks), 'time')} instead of {len(usual)}.", site)
        elif len(asks) == len(usual):
            questions = [[ask.question for ask in one[node]] for one in expected]
            if found := _in_any_order(questions, [ask.question for ask in asks]):
                sentence = f"The question{_part(found)} {contrast(found)}."
                yield Symptom("changed", "question", sentence, asks[_number(found)].site)


def _counts(controls: Sequence[Record], trial: Record, spare: list[Effect]) -> Iterator[Symptom]:
    expected, actual, spares = (
        grouped(controls[0].effects, _identity),
        grouped(trial.effects, _identity),
        Counter(map(_identity, spare)),
    )
    for identity in list(actual | expected):
        usual, effects = expected[identity], actual[identity]
        if identity[0] == "store":  # judged by what it holds in the end
            continue
        if len(effects) - spares[identity] > len(usual):
            effect = effects[len(usual)]
            yield Symptom("repeated", _subject(effect), _how_often(effect, len(effects), len(usual)), effect.site)
        elif len(effects) < len(usual) and trial.ending == "done":
            effect = usual[len(effects)]
            yield Symptom(
                "lost", _subject(effect), _how_often(effect, len(effects), len(usual)), effect.site._replace(request=0)
            )


def _contents(controls: Sequence[Record], trial: Record) -> Iterator[Symptom]:
    def by_identity(record: Record) -> dict[tuple[str, str, str], list[Effect]]:
        return grouped(sorted(record.effects, key=lambda effect: effect.site.place), _identity)

    expected = [by_identity(control) for control in controls]
    for identity, effects in by_identity(trial).items():
        if identity[0] != "store" and len(effects) == len(expected[0][identity]):
            contents = [[effect.content for effect in one[identity]] for one in expected]
            if found := _in_any_order(contents, [effect.content for effect in effects]):
                effect = effects[_number(found)]
                sentence = f"The input{_part(found)} of {label(effect)} {contrast(found)}."
                yield Symptom("changed", _subject(effect), sentence, effect.site)


def _in_any_order(controls: list[list[Plain]], actual: list[Plain]) -> Difference | None:
    """Calls that run side by side end in any order."""
    found = next(differences(controls, actual), None)
    if found and any(differences([sorted(one, key=blurred) for one in controls], sorted(actual, key=blurred))):
        return found
    return None


def _number(difference: Difference) -> int:
    return int(difference.path[0]) if difference.path else 0


def _part(difference: Difference) -> str:
    return f", at {path}," if (path := show_path(difference.path[1:])) else ""


def _state(controls: Sequence[Record], trial: Record, is_restored: bool) -> Iterator[Symptom]:
    """A run that ends from a checkpoint gives its last values as they were saved, which is no fault of the app's."""
    *expected, actual = [one.restored if is_restored else one.state for one in (*controls, trial)]
    for found in differences(expected, actual):
        path = show_path(found.path)
        yield Symptom("changed", path, f"In the end, {path or 'the result'} {contrast(found)}.", Site())


def _stored(controls: Sequence[Record], trial: Record) -> Iterator[Symptom]:
    *expected, actual = [
        {effect.name: effect.content for effect in one.effects if effect.kind == "store"} for one in (*controls, trial)
    ]
    for found in differences(expected, actual):
        writes = [effect for effect in trial.effects if effect.kind == "store"]
        site = next((one.site for one in reversed(writes) if found.path[:1] in ((), (one.name,))), Site())
        sentence = f"In the end, the store's {show_path(found.path) or 'content'} {contrast(found)}."
        yield Symptom("changed", "store", sentence, site)
