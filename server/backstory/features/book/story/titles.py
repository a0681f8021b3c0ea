"""Names a chapter after what came of it. Where nothing did yet, it names the work.

Everything that could name a job is given a worth, by its source and by how much of the job it covers.
"""

import re
from collections.abc import Iterator, Sequence

from backstory.features.book.story import jobs, phrases
from backstory.features.book.story.facts import Exchange, Facts
from backstory.features.book.story.jobs import Job
from backstory.formats.text import plural
from backstory.rules import gist, likeness

_WIDTH_OF_TWO = 130
_UNTELLING_SUBJECT = (
    r"(?i)merge\b|fixup!|squash!|wip\b|\S+$|(?:\S+: )?(?:(?:release|bump)\b|v?\d+\.\d+|apply automated)"
)
_PERSONAL = r"(?i)\b(?:I|me|my|you|your|we|our|us|it|this|these|those|them|here|stuff|something)\b"
_MOST_EXCHANGES = 6
_MOST_INTENT_REPLIES = 6
_LEAST_WORTH, _GOOD_WORTH = 1.5, 3.8
_LEAST_WEIGHT = 1.1
_ANY_WORK = likeness.gist(
    "failing ci actions unit review build local branch todos bug git commits evals implementation"
)

_Name = tuple[float, str]


def of(facts: Facts, steps: Sequence[str]) -> str:
    """Names the largest job, and the last one if that is another. It gives nothing if no words will do."""
    found = _joined_by_commits(jobs.of(facts.exchanges))
    main = max(reversed(found), key=lambda job: job.weight)
    others = [job for job in found if job is not main and job.weight > _LEAST_WEIGHT]
    later = others[-1:] if others and found.index(others[-1]) > found.index(main) else []
    second = max(
        later or (job for job in others if 2 * job.edits > main.edits or job.acts("commit")),
        key=_weight,
        default=None,
    )
    names = {
        job: _names(facts, job, steps if job is found[-1] or not second else ())
        for job in found
        if job in (main, second)
    }
    good = [ranked[0][1] for ranked in names.values() if ranked and ranked[0][0] >= _GOOD_WORTH]
    if len(set(good)) == 2 and not any(map(is_vague, good)):
        return "; ".join(_shortened(name) if len("".join(good)) > _WIDTH_OF_TWO else name for name in good)
    ranked = names[main] or next(filter(None, names.values()), [])
    title = _with_detail(ranked) if ranked else ""
    is_command = title and title == phrases.of_command(main.exchanges[0].prompt) and not is_vague(title)
    return title + _yield_of(main) if is_command else title


def _yield_of(job: Job) -> str:
    """A command's name does not say what came of it."""
    replies = [each.replies[-3:] for each in job.exchanges if each.replies]
    verdicts = (phrases.of_verdict(reply) for last in replies[:2] for reply in reversed(last))
    paths = {act.subject for act in job.acts("edit")}
    tests = sum(
        bool(re.search(r"(?i)[/_.](?:tests?|spec)[/_.]", f"/{path}")) and path[-3:] != ".md" for path in paths
    )
    texts = sum(path.endswith(".md") for path in paths)
    counts = {"commit": len(job.acts("commit"))} if len(job.acts("commit")) > 1 else {}
    counts = counts or ({"test file": tests, "document": texts} if tests + texts == len(paths) else {})
    made = " and ".join(plural(count, name) for name, count in counts.items() if count)
    return f" ({told})" if (told := next(filter(None, verdicts), made)) else ""


def _weight(job: Job) -> float:
    return job.weight


def _shortened(name: str) -> str:
    short = phrases.clause(name, _WIDTH_OF_TWO // 2, whole=True)
    return name if short.endswith("…") or "“" in name or " more " in name else short


def _with_detail(ranked: list[_Name]) -> str:
    """A name such as "Fix the failing build" could stand over any work, so the next best follows it."""
    best = ranked[0][1]
    if not is_vague(best):
        return best
    telling = (name for worth, name in ranked[1:] if worth >= _GOOD_WORTH - 1 and not is_vague(name))
    detail = next(telling, "")
    return detail if likeness.gist(best) <= likeness.gist(detail) else "; ".join(filter(None, [best, detail]))


def is_vague(name: str) -> bool:
    return name.isascii() and len(phrases.subject_of(name) - _ANY_WORK) < 2


def _joined_by_commits(found: list[Job]) -> list[Job]:
    """A commit that takes in the edits of earlier jobs speaks for them too."""
    joined: list[Job] = []
    for job in found:
        while job.acts("commit") and joined and joined[-1].edits and not joined[-1].acts("commit"):
            job.exchanges[:0] = joined.pop().exchanges
        joined.append(job)
    return joined


def _names(facts: Facts, job: Job, steps: Sequence[str]) -> list[_Name]:
    """The best comes first."""
    weighty = sorted(job.exchanges, key=jobs.effort)[-_MOST_EXCHANGES:]
    names = [*_of_git(facts, job), *_of_documents(facts, job), *_of_steps(steps)]
    replies = (reply[:2000] for each in job.exchanges for reply in each.replies[:20])
    taken_up = " ".join([*replies, *(act.subject for act in job.acts("edit", "commit"))]).lower()
    for number, each in enumerate(job.exchanges):
        if number == 0 or each in weighty or each.plan:
            part = 0.4 + 0.6 * jobs.effort(each) / (job.weight or 1)
            is_put_right = any(later.correction for later in job.exchanges[number + 1 : number + 2])
            # The first order stands for all that follows it.
            for worth, name in _of_request(each, bool(job.edits)):
                worth *= (1 if number == 0 and worth > 5 else part) * (0.6 if is_put_right else 1)
                names.append((worth * (_uptake(name, taken_up) if worth < 8 else 1), name))
            names += ((worth * part, name) for worth, name in _of_problem(each, job, taken_up))
            names += ((worth * part, name) for worth, name in _of_replies(each, bool(job.edits)))
            names += [(10, phrases.of_heading(each.plan))] if each.plan else []
            names += [(7 * part, phrases.of_heading(each.item))] if each.item and not each.correction else []
    names = [(worth * _clarity(name), name) for worth, name in names if name]
    # These are general by nature, and say what kind of work it was.
    main = max(job.exchanges, key=jobs.effort)
    if command := phrases.of_command(job.exchanges[0].prompt):
        names.append((_GOOD_WORTH + 0.5, command))
    common = (phrases.of_common_job(each.prompt) for each in (job.exchanges[0], main) if job.weight > 1)
    names += ((6, name) for name in common if name and not command)
    ranked = sorted(names, key=lambda pair: -pair[0])
    return [pair for pair in ranked if pair[0] >= _LEAST_WORTH]


def _uptake(name: str, taken_up: str) -> float:
    """Words that the agent never took up were pasted, mistyped or beside the point."""
    words = phrases.topic(name)
    return 0.7 + 0.3 * sum(word in taken_up for word in words) / len(words) if words else 1


def _clarity(name: str) -> float:
    """A title should say what it is about to somebody who was not there."""
    words = len(phrases.subject_of(name))
    is_broken = (
        name.endswith("…") or (name.count("`") | name.count('"')) % 2 or name.count("(") != name.count(")")
    )
    specific = (0.15, 0.6, 0.85, 0.95, 1)[min(words, 4)] if name.isascii() or words else 1
    return specific * 0.7 ** (len(re.findall(_PERSONAL, name)) + bool(is_broken) + ("://" in name))


def _of_git(facts: Facts, job: Job) -> Iterator[_Name]:
    """A commit or a pull request names no work that came after it."""
    acts = job.acts("edit", "commit", "pull request", "branch")
    telling = {
        act.subject: facts.commits[act.subject]
        for act in acts
        if act.kind == "commit" and not re.match(_UNTELLING_SUBJECT, act.subject)
    }
    for number, act in enumerate(acts):
        later = sum(each.kind == "edit" for each in acts[number:]) / (job.edits or 1)
        if act.kind == "pull request" and act.subject:
            yield 12 * (1 - later), phrases.clause(act.subject, whole=True)
        elif act.kind == "branch":
            yield 5, f"Work on {phrases.in_words(act.subject)}"
        elif act.kind == "commit" and act.subject in telling:
            share = (telling[act.subject] + 1) / (max(sum(telling.values()), job.edits) + len(telling))
            name = phrases.clause(re.sub(r" \(#\d+\)$", "", act.subject), whole=True)
            if telling.keys() != {act.subject} and share <= 0.6:
                yield 4 + 3 * share, f"{name}, and {plural(len(telling) - 1, 'more commit')}"
            else:
                yield 2 + 8.5 * share, name


def _of_documents(facts: Facts, job: Job) -> Iterator[_Name]:
    """A text's heading says what it is about, and so can the name of a file or of a feature's folder."""
    paths = [act.subject for act in job.acts("edit")]
    path = max(paths, key=paths.count, default="")
    folders = (phrases.in_words(folder) for each in paths for folder in each.split("/")[:-1])
    if feature := max((words for words in folders if words.count(" ") > 1), key=len, default=""):
        yield 4.5, f"Work on {feature}"
    plans = [each for each in paths if re.search(r"(?:^|/)plans/[^/]+\.md$", each)]
    if not all(each.endswith(".md") for each in paths):
        yield from ((7, phrases.of_heading(_heading(facts, plan))) for plan in plans[:1])
    elif 2 * paths.count(path) > len(paths):
        heading = _heading(facts, path)
        folder = path.split("/")[-2:][0].removesuffix("s")
        kind = folder if folder in ("plan", "spec", "review") else "document"
        if heading:
            yield 8.5, f"Wrote the {kind} “{phrases.of_heading(heading)}”"
        elif len((name := phrases.in_words(path)).split()) > 1:
            yield 6, f"Revised the {kind} “{name}”"


def _heading(facts: Facts, path: str) -> str:
    opening = re.match(r"(?s:---\n.*?\n---\n)?# (.+)", "\n".join(facts.changes[path].added[:40]))
    return opening[1] if opening else ""


def _of_steps(steps: Sequence[str]) -> Iterator[_Name]:
    plain = [re.sub(r"(?i)^(?:task|step|phase) [\d.]+: ", "", step) for step in steps]
    if plain:
        step = phrases.clause(next(filter(phrases.changes_things, plain), plain[0]), 70, whole=True)
        yield (5, f"{step}, and {plural(len(steps) - 1, 'more step')}") if steps[1:] else (6.5, step)


def _of_request(exchange: Exchange, has_edits: bool) -> Iterator[_Name]:
    prompt = exchange.prompt
    if not exchange.asked or jobs.is_routine(exchange):
        yield from ((1.8, order) for order in phrases.orders(prompt) if not has_edits)
    elif gist.is_plan(prompt):
        yield 11, phrases.of_heading(gist.plan_heading(prompt))
    elif command := phrases.of_command(prompt):
        yield 8, command
    elif not prompt.startswith("> "):
        for number, order in enumerate(phrases.orders(prompt)):
            yield (7.5 if phrases.changes_things(order) or not has_edits else 5) - number / 2, order
        for number, said in enumerate(gist.wishes(prompt)[:3]):
            worth = (3.5 if has_edits else 4.5) - number
            if not said.isascii() and phrases.is_foreign(said):
                yield worth, phrases.clause(said)
            elif not (has_edits or jobs.leans_on_earlier(exchange)) and said.isascii():
                yield worth, f"Looked into “{phrases.clause(said)}”"
            elif number == 0 and exchange.edits and phrases.may_be_order(said):
                yield worth, phrases.clause(said)


def _of_problem(exchange: Exchange, job: Job, taken_up: str) -> Iterator[_Name]:
    """A report of a fault gives no order. It names the work together with the file that was changed."""
    paths = [act.subject.rpartition("/")[2] for act in job.acts("edit")]
    if not paths or not exchange.edits or exchange.prompt.startswith(("> ", "/")):
        return
    for number, said in enumerate(gist.wishes(exchange.prompt)[:3]):
        is_prose = re.match(r"[`\w]+(?: \S+){2}", said) and not re.search(r"[{}|]", said)
        if (
            is_prose
            and not any(phrases.orders(said))
            and len(phrases.topic(said)) > 2
            and _uptake(said, taken_up) > 0.87
        ):
            yield 5.5 - number, f"Work on {max(paths, key=paths.count)}: “{phrases.clause(said, 100)}”"


def _of_replies(exchange: Exchange, has_edits: bool) -> Iterator[_Name]:
    """An agent names the whole job when it starts and when it sums up, and single steps in between."""
    if jobs.is_routine(exchange) and has_edits and not exchange.edits:
        return
    if jobs.is_concluded(exchange):
        yield from _of_summary(exchange, has_edits)
    for reply in exchange.replies[:3]:
        if heading := re.match(r"#{1,2} (.{25,})", reply):
            yield 7, phrases.of_heading(heading[1])
    if cause := next(filter(None, map(phrases.of_cause, reversed(exchange.replies[-25:]))), ""):
        yield (3.5 if has_edits else 6) + _nearness(exchange, cause), cause
    acted_on = max((act.after for act in exchange.acts if act.kind == "edit"), default=0)
    for number, reply in enumerate(exchange.replies[: min(acted_on, _MOST_INTENT_REPLIES)]):
        yield from ((4.5 - number / 4 + _nearness(exchange, aim), aim) for aim in phrases.intents(reply))


def _of_summary(exchange: Exchange, has_edits: bool) -> Iterator[_Name]:
    summary = exchange.replies[-1]
    if exchange.edits or any(act.kind != "run" for act in exchange.acts):
        for number, report in enumerate(phrases.reports(summary)):
            yield 6.5 - 2 * number + _nearness(exchange, report), report
    elif heading := re.search(r"(?m)^#{1,2} (.{30,})", summary[:400]):
        yield 5.5, phrases.of_heading(heading[1])
    for number, finding in enumerate(phrases.findings(summary)):
        if (nearness := _nearness(exchange, finding)) > 1:
            yield (2.5 if has_edits else 4.5) - number + nearness, finding


def _nearness(exchange: Exchange, text: str) -> float:
    return min(len(likeness.gist(exchange.asked) & phrases.topic(text)), 3) * 0.7
