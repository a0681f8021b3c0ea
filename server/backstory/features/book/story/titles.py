"""Names a chapter after what came of it. Where nothing did yet, it names the work."""

import re
from collections.abc import Sequence

from backstory.features.book.story import job_names, jobs, phrases
from backstory.features.book.story.facts import Facts
from backstory.features.book.story.job_names import FAIR, GOOD, SURE, Name, is_vague
from backstory.features.book.story.jobs import Job
from backstory.formats.text import plural
from backstory.rules import likeness

_WIDTH_OF_TWO = 130
_LEAST_WEIGHT = 1.1


def of(facts: Facts, steps: Sequence[str]) -> str:
    """Names the largest job, and the last one if that is another. It gives nothing if no words will do."""
    found = _joined_by_commits(jobs.of(facts.exchanges))
    main = max(reversed(found), key=_weight)
    names = {
        job: job_names.of(facts, job, steps if job is main else ())
        for job in found
        if job is main or job.weight > _LEAST_WEIGHT
    }
    worth = {job: ranked[0][0] if ranked else 0 for job, ranked in names.items()}
    others = [
        job for job in names if job is not main and worth[job] >= GOOD and not is_vague(names[job][0][1])
    ]
    later = [job for job in others if found.index(job) > found.index(main)][-1:]
    # An earlier job is named too if it is large or has a sure name, or if the largest has no good one.
    earlier = (
        job
        for job in others
        if 2 * job.edits >= main.edits > 0 or job.acts("commit") or worth[job] > SURE or worth[main] < GOOD
    )
    second = max(later or earlier, key=_weight, default=None)
    if second and not (worth[main] >= FAIR and is_vague(names[main][0][1])):
        # A smaller job must not stand for the largest, though only files name that one.
        pair = (job for job in names if job in (main, second))
        both = [names[job][0][1] if worth[job] >= FAIR else job_names.of_files(job) for job in pair]
        both = list(dict.fromkeys(filter(None, both)))
        return "; ".join(map(_shortened, both) if both[1:] and len("".join(both)) > _WIDTH_OF_TWO else both)
    title = _with_detail(names[main]) if names[main] else ""
    is_command = title and title == job_names.of_command(main) and not is_vague(title)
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


def _with_detail(ranked: list[Name]) -> str:
    """A name such as "Fix the failing build" could stand over any work, so the next best follows it."""
    best = ranked[0][1]
    if not is_vague(best):
        return best
    telling = (name for worth, name in ranked[1:] if worth >= FAIR and not is_vague(name))
    detail = next(telling, "")
    return detail if likeness.gist(best) <= likeness.gist(detail) else "; ".join(filter(None, [best, detail]))


def _joined_by_commits(found: list[Job]) -> list[Job]:
    """A commit that takes in the edits of earlier jobs speaks for them too."""
    joined: list[Job] = []
    for job in found:
        while job.acts("commit") and joined and joined[-1].edits and not joined[-1].acts("commit"):
            job.exchanges[:0] = joined.pop().exchanges
        joined.append(job)
    return joined
