"""Words a conversation: each request with its answer, and how the last one was left."""

import re
from collections.abc import Iterator, Sequence

from backstory.features.book import wording
from backstory.features.book.render import listed
from backstory.features.book.story import jobs, phrases
from backstory.features.book.story.facts import Act, Exchange
from backstory.formats.markdown import code
from backstory.formats.text import count_tokens, cut_at_word, plural
from backstory.rules import gist

_MOST_BETWEEN = 8
_MOST_CORRECTIONS = 12
_MOST_ACTS = 3
_REPLIES_READ = 25
_VERDICTS = {"passed": ", which passed", "failed": ", which failed"}


def retold(exchanges: list[Exchange], room: int) -> list[str]:
    """The first request and the last two always stay, and corrections. An earlier idle remark never does."""
    latest = next((each for each in reversed(exchanges) if each.replies), None)
    lines = {
        number: line
        for number, each in enumerate(exchanges)
        if (line := _exchange(each, is_latest=each is latest, is_last=each is exchanges[-1]))
    }
    corrections = [number for number in lines if exchanges[number].correction][-_MOST_CORRECTIONS:]
    first = [number for number in lines if exchanges[number].asked][:1]
    kept = {*list(lines)[:1], *first, *list(lines)[-2:], *corrections}
    kept |= {number for number in lines if exchanges[number] is latest}
    room -= sum(count_tokens(f"- {lines[number]}\n") for number in kept)
    between = [n for n in lines if n not in kept and (exchanges[n].edits or jobs.is_concluded(exchanges[n]))]
    between.sort(key=lambda n: (_weight(exchanges[n]), n), reverse=True)
    for number in between[:_MOST_BETWEEN]:
        if (room := room - count_tokens(f"- {lines[number]}\n")) > 0:
            kept.add(number)
    # A first answer that led to no edit may have been overturned, so it gives way to a later one.
    missing = [number for number in between if number not in kept]
    if missing and first and not exchanges[first[0]].edits and exchanges[first[0]] is not latest:
        lines[first[0]] = re.sub(r"(?s)” → .*", "”", lines[first[0]])
        kept.add(missing[0])
    told = [lines[number] for number in sorted(kept)]
    if left_out := len(lines) - len(kept):
        told.append(f"(Left out: {plural(left_out, 'smaller request')}.)")
    return told


def _weight(exchange: Exchange) -> tuple[bool, bool, int]:
    return not jobs.is_routine(exchange), jobs.is_concluded(exchange), exchange.edits


def _exchange(exchange: Exchange, *, is_latest: bool, is_last: bool) -> str:
    """The latest one in which the agent spoke says how the work stands, so it is told at greater length."""
    if jobs.is_concluded(exchange):
        answer = _answer(exchange, 600 if is_latest else 160 if jobs.is_routine(exchange) else 380)
    elif not is_latest:
        answer = _steps(exchange, len(exchange.replies), 1)
    else:
        answer = _steps(exchange, len(exchange.replies) - 1, 2)
        # The last words of all are told with the ending.
        answer = " … ".join(filter(None, [answer, "" if is_last else _last_words(exchange)]))
    if not exchange.asked:
        return answer and f"The agent went on: {answer}"
    opening = wording.CORRECTED if exchange.correction else wording.ASKED
    return f"{opening}“{exchange.correction or exchange.asked}”" + (answer and f" → {answer}")


def _answer(exchange: Exchange, width: int) -> str:
    """An agent sums up at the end of its turn. A last word such as "Pushed." is no summary."""
    answer = ""
    for text in reversed(exchange.replies[-4:]):
        if gist.is_conclusion(text) and len(answer) < 80:
            answer = f"{gist.reply(text, width - len(answer))} {answer}".strip()
    return answer


def _steps(exchange: Exchange, end: int, most: int) -> str:
    """Tells a turn that was not summed up: the last cause that was found, and the latest findings.

    Each comes with what was done next, since "the import is missing" alone would read as if it still were.
    """
    said: dict[int, str] = {}
    has_cause = False
    for number in reversed(range(max(end - _REPLIES_READ, 0), end)):
        text = exchange.replies[number]
        if not has_cause and (cause := gist.cause(text, 300)):
            said[number], has_cause = cause, True
        elif len(said) < most and len(finding := gist.reply(text, 220)) > 25:
            said[number] = finding
    numbers = sorted(said)
    told = []
    for number, following in zip(numbers, [*numbers[1:], end], strict=False):
        done = _acts([act for act in exchange.acts if number < act.after <= following and _is_notable(act)])
        told.append(said[number] + (done and f" (Then it {done}.)"))
    return " … ".join(told).replace("… …", "…")


def _is_notable(act: Act) -> bool:
    return act.kind != "run" or act.result is not None


def _last_words(exchange: Exchange) -> str:
    done = _done_last(exchange)
    afterwards = f"After that it {done}." if done else "No edit or check followed."
    return f"{gist.last_words(exchange.replies[-1], 420)} ({afterwards})"


def _done_last(exchange: Exchange) -> str:
    return _acts([act for act in exchange.acts if act.after == len(exchange.replies)])


def _acts(acts: Sequence[Act]) -> str:
    """Edits are told as one act, and a command by its last run, each where it came last."""
    edited = dict.fromkeys(
        code(act.subject.rpartition("/")[2]) for act in reversed(acts) if act.kind == "edit"
    )
    told: dict[str, str] = {}
    for act in acts:
        subject = code(cut_at_word(act.subject, 70))
        key = act.kind + act.subject * (act.kind == "run")
        told.pop(key, None)
        told[key] = {
            "edit": f"edited {listed(edited, 3)}",
            "run": f"ran {subject}{_VERDICTS.get(act.result or '', '')}",
            "commit": "committed",
            "branch": f"named a branch {subject}",
            "push": "pushed",
            "pull request": "opened a pull request",
        }[act.kind]
    runs = [key for key in told if key.startswith("run")]
    left_out = runs[: -max(_MOST_ACTS - len(told) + len(runs), 1)]
    return "; ".join(words for key, words in told.items() if key not in left_out)


def ending(last: Exchange, earlier: Sequence[Exchange] = ()) -> Iterator[str]:
    final = last.replies[-1] if last.replies else ""
    done = _done_last(last)
    question = gist.question(final)
    if question and (last.is_agreed or last.is_answered):
        agreed = wording.AGREED + question + (done and f" (After that the agent {done}.)")
        yield agreed if last.is_agreed else wording.WAITING + question
    elif not jobs.is_concluded(last):
        if last.asked:
            yield f"{wording.UNFINISHED}“{last.asked}”"
            yield from _setting(last, earlier)
        if last.plan:
            yield wording.PLAN + phrases.of_heading(last.plan)
        if chosen := [*filter(None, [last.item]), *last.choices[-2:]]:
            yield wording.CHOSEN + "; ".join(chosen)
        if final:
            yield wording.LAST_SAID + _last_words(last)
        elif done and last.asked:
            yield f"{wording.HAD_DONE}{done}."
    elif step := gist.next_step(final):
        yield wording.NEXT + step


def _setting(last: Exchange, earlier: Sequence[Exchange]) -> Iterator[str]:
    """Says what a request such as "do the second one" or "commit" is about."""
    before = earlier[-1].replies[-1:] if earlier else []
    if before and not last.prompt.startswith("> ") and (question := gist.question(before[0])):
        yield wording.IN_REPLY + question
    first = jobs.of([*earlier, last])[-1].exchanges[0]
    if first is not last and first.asked and not jobs.leans_on_earlier(first):
        yield f"{wording.PART_OF}“{cut_at_word(first.asked, 200)}”"
