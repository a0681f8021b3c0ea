"""Finds the names that one job could have. Each is given a worth, by its source and by how much it covers."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from backstory.features.book.story import jobs, phrases
from backstory.features.book.story.facts import Exchange, Facts
from backstory.features.book.story.jobs import Job
from backstory.formats import markup
from backstory.formats.text import plural
from backstory.rules import gist, likeness

_UNTELLING_SUBJECT = (
    r"(?i)merge\b|fixup!|squash!|wip\b|\S+$|(?:\S+: )?(?:(?:release|bump)\b|v?\d+\.\d+|apply automated)"
)
_PERSONAL = r"(?i)\b(?:I|me|my|you|your|we|our|us|it|this|these|those|them|here|stuff|something)\b"
_MOST_EXCHANGES = 6
_MOST_INTENT_REPLIES = 6
_REPLIES_TO_WIND_UP = 2
_EDITS_OF_A_STEP = 8
_LEAST_WORTH, FAIR, GOOD, SURE = 1.5, 2.8, 3.8, 8
_ANY_WORK = likeness.gist(
    "failing ci actions unit review build local branch todos bug git commits evals implementation"
)

Name = tuple[float, str]


def of(facts: Facts, job: Job, steps: Sequence[str]) -> list[Name]:
    """The best comes first."""
    weighty = sorted(job.exchanges, key=jobs.effort)[-_MOST_EXCHANGES:]
    names = [*_of_git(facts, job), *_of_documents(facts, job), *_of_steps(steps)]
    replies = (reply[:2000] for each in job.exchanges for reply in each.replies[:20])
    taken_up = " ".join([*replies, *(act.subject for act in job.acts("edit", "commit"))]).lower()
    command = of_command(job)
    for number, each in enumerate(job.exchanges):
        if number and each not in weighty and not each.plan:
            continue
        part = 0.4 + 0.6 * jobs.effort(each) / (job.weight or 1)
        place = facts.exchanges.index(each)
        question = gist.question("".join(facts.exchanges[place - 1].replies[-1:])) if place else ""
        following = facts.exchanges[place + 1 : place + 2]
        is_put_right = any(later.correction for later in job.exchanges[number + 1 : number + 2])
        # The first order stands for all that follows it.
        for worth, name in _of_request(each, bool(job.edits), question):
            is_whole = number == 0 and (worth > 5 or not job.edits)
            worth *= (1 if is_whole else part) * (0.6 if is_put_right else 1)
            names.append((worth * (_uptake(name, taken_up) if worth < 8 else 1), name))
        names += ((worth * part, name) for worth, name in _of_problem(each, job, taken_up))
        # What the agent said it had found or fixed does not outlast the user's next error.
        if not (is_put_right or any(phrases.reports_failure(later.prompt) for later in following)):
            names += ((worth * part, name) for worth, name in _of_replies(each, bool(job.edits)))
            names += ((worth * (part if number else 1), name) for worth, name in _of_cause(each, job))
        # Under a command, the agent's aims are only its steps.
        names += ((worth * part, name) for worth, name in _of_aims(each) if not command)
        names += [(10, phrases.of_heading(each.plan))] if each.plan else []
        names += [(7 * part, phrases.of_heading(each.item))] if each.item and not each.correction else []
    names = [(worth * _clarity(name), name) for worth, name in names if name]
    # These are general by nature, and say what kind of work it was.
    main = max(job.exchanges, key=jobs.effort)
    if command:
        names.append((GOOD + (0.5 if is_vague(command) else 1), command))
    common = (
        phrases.of_common_job(each.prompt) for each in (job.exchanges[0], main) if job.weight > 1 or job.edits
    )
    names += ((6, name) for name in common if name and not command)
    if sum(not act.subject.endswith(".md") for act in job.acts("edit")) > 2:
        names = [(worth, phrases.as_built(name)) for worth, name in names]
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


def _of_git(facts: Facts, job: Job) -> Iterator[Name]:
    """A commit or a pull request names no work that came after it."""
    acts = job.acts("edit", "commit", "pull request", "branch")
    telling = {
        act.subject: facts.commits[act.subject]
        for act in acts
        if act.kind == "commit" and not re.match(_UNTELLING_SUBJECT, act.subject)
    }
    is_planned = of_command(job) or any(each.plan or gist.is_plan(each.prompt) for each in job.exchanges)
    for number, act in enumerate(acts):
        later = sum(each.kind == "edit" for each in acts[number:]) / (job.edits or 1)
        if act.kind == "pull request" and act.subject:
            yield 12 * (1 - later), phrases.clause(act.subject, whole=True)
        elif act.kind == "branch":
            yield 5, f"Work on {phrases.in_words(act.subject)}"
        elif act.kind == "commit" and act.subject in telling:
            share = (telling[act.subject] + 1) / (max(sum(telling.values()), job.edits) + len(telling))
            name = phrases.clause(re.sub(r" \(#\d+\)$", "", act.subject), whole=True)
            # Under a command or a plan, an agent that commits and goes on has finished only a step.
            turn = next(each for each in job.exchanges if act in each.acts)
            goes_on = is_planned and len(turn.replies) - act.after > _REPLIES_TO_WIND_UP
            if telling.keys() != {act.subject} and share <= 0.6:
                yield 4 + 3 * share, f"{name}, and {plural(len(telling) - 1, 'more commit')}"
            else:
                yield 2 + (4.7 if goes_on else 8.5) * share, name


def of_command(job: Job) -> str:
    """A bare `/design` is about the feature whose files it wrote."""
    command, feature = phrases.of_command(job.exchanges[0].prompt), _feature(job)
    is_bare = command and " " not in job.exchanges[0].prompt.strip()
    return f"{command}: {feature}" if is_bare and feature else command


def _feature(job: Job) -> str:
    """Gives the folder that holds most of the files, if its name has several words."""
    paths = dict.fromkeys(act.subject for act in job.acts("edit"))
    folders = Counter(phrases.in_words(folder) for path in paths for folder in path.split("/")[:-1])
    shared = (
        words
        for words, files in folders.items()
        if " " in words.strip() and 2 * files >= len(paths) and files >= min(len(paths), 2)
    )
    return max(shared, key=len, default="")


def _of_documents(facts: Facts, job: Job) -> Iterator[Name]:
    """A text's heading says what it is about, and so can the name of a file or of a feature's folder."""
    paths = [act.subject for act in job.acts("edit")]
    path = max(paths, key=paths.count, default="")
    if (feature := _feature(job)) and len(set(paths)) > 1:
        are_texts = all(re.search(r"(?:^|/)docs?/", each) for each in paths)
        yield 4.5, f"Work on {'the documents for ' * are_texts}{feature}"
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


def _of_steps(steps: Sequence[str]) -> Iterator[Name]:
    plain = [re.sub(r"(?i)^(?:task|step|phase) [\d.]+: ", "", step) for step in steps]
    if plain:
        step = phrases.clause(next(filter(phrases.changes_things, plain), plain[0]), 70, whole=True)
        yield (3.9, f"{step}, and {plural(len(steps) - 1, 'more step')}") if steps[1:] else (6.5, step)


def _of_request(exchange: Exchange, has_edits: bool, question: str) -> Iterator[Name]:
    """`question` is the agent's, which the prompt answers."""
    prompt = exchange.prompt
    agreed = [question] * bool(re.match(r"(?i)y(?:es|eah|ep)?\b(?!,? but)|sure\b", prompt))
    agreed += (choice for choice in exchange.choices if gist.is_confirmation(choice.rpartition(") ")[2]))
    yield from ((6.5, phrases.of_offer(offer)) for offer in agreed if exchange.edits)
    if not exchange.asked or jobs.is_routine(exchange):
        yield from ((1.8, order) for order in phrases.orders(prompt) if not has_edits)
    elif gist.is_plan(prompt):
        yield 11, phrases.of_heading(gist.plan_heading(prompt))
    elif command := phrases.of_command(prompt):
        yield 8, command
    elif not prompt.startswith("> "):
        yield 7.4, phrases.of_pasted_issue(prompt) * has_edits
        # Amid answers to the agent, or where the work came only later, an order is one remark among others.
        opening = "".join(gist.wishes(prompt)[:1]).lower()
        is_aside = question or (has_edits and not exchange.edits and opening.endswith("?"))
        for number, order in enumerate(phrases.orders(prompt)):
            worth = (7.5 if phrases.changes_things(order) or not has_edits else 5) - number / 2
            yield worth * (0.55 if is_aside and order[:12].lower() not in opening else 1), order
        for number, said in enumerate(gist.wishes(prompt)[:3]):
            worth = (3.5 if has_edits else 4.5) - number
            if not said.isascii() and phrases.is_foreign(said):
                yield worth, phrases.clause(said)
            elif not (has_edits or jobs.leans_on_earlier(exchange)) and said.isascii() and _is_remark(said):
                yield worth, f"Looked into “{phrases.clause(said)}”"
            elif number == 0 and exchange.edits and phrases.may_be_order(said):
                yield worth, phrases.clause(said)


def _is_remark(said: str) -> bool:
    """It is neither an order nor a pasted command or log."""
    is_prose = re.match(r"[`\w]+,?(?: \S+){2}", said) and not re.search(r"[{}|]| --\w", said)
    return bool(is_prose) and not any(phrases.orders(said))


def _of_problem(exchange: Exchange, job: Job, taken_up: str) -> Iterator[Name]:
    """A report of a fault gives no order. It names the work together with the file that was changed."""
    paths = [act.subject.rpartition("/")[2] for act in job.acts("edit")]
    if not paths or not exchange.edits or exchange.prompt.startswith(("> ", "/")):
        return
    for number, said in enumerate(gist.wishes(exchange.prompt)[:3]):
        if _is_remark(said) and len(phrases.topic(said)) > 2 and _uptake(said, taken_up) > 0.87:
            yield 5.5 - number, f"Work on {max(paths, key=paths.count)}: “{phrases.clause(said, 100)}”"


def _of_replies(exchange: Exchange, has_edits: bool) -> Iterator[Name]:
    """An agent names the whole job when it starts and when it sums up, and single steps in between."""
    if jobs.is_routine(exchange) and has_edits and not exchange.edits:
        return
    if jobs.is_concluded(exchange):
        yield from _of_summary(exchange, has_edits)
    for reply in exchange.replies[:3]:
        if heading := re.match(r"#{1,2} (.{25,})", reply):
            yield 7, phrases.of_heading(heading[1])


def _of_cause(exchange: Exchange, job: Job) -> Iterator[Name]:
    """Gives the diagnosis on which the agent began to edit, or with which it ended.

    One after which it searched on was a guess, and one amid its edits is about a snag.
    """
    first_edit = [act.after for act in exchange.acts if act.kind == "edit"][:1]
    ends = [len(exchange.replies)] * (not first_edit or jobs.is_concluded(exchange)) + first_edit
    replies = (
        reply for end in ends for reply in reversed(exchange.replies[:end][-_REPLIES_TO_WIND_UP - 1 :])
    )
    if exchange.asked and (cause := next(filter(None, map(phrases.of_cause, replies)), "")):
        if not job.edits:
            yield 6 + _nearness(exchange, cause), cause
        else:
            yield 3.5 if any(phrases.orders(exchange.prompt)) else 5.3, cause


def _of_aims(exchange: Exchange) -> Iterator[Name]:
    """Before many edits, an aim is only the first step, unless it is to implement something."""
    edits = [act.after for act in exchange.acts if act.kind == "edit"] or [0]
    for number, reply in enumerate(exchange.replies[: min(edits[-1], _MOST_INTENT_REPLIES)]):
        for aim in phrases.intents(reply):
            is_step = len(edits) > _EDITS_OF_A_STEP and not aim.startswith("Implement")
            yield (3.5 if is_step else 4.5) - number / 4 + _nearness(exchange, aim), aim


def _of_summary(exchange: Exchange, has_edits: bool) -> Iterator[Name]:
    summary = exchange.replies[-1]
    if exchange.edits or any(act.kind != "run" for act in exchange.acts):
        prose, items = re.subn(rf"(?m)^ *{markup.LIST_MARK} .*", "", summary[:6000])
        whole = list(phrases.reports(prose if items > 1 else summary))
        for number, report in enumerate(whole):
            # "Added `x = 1`" says how, and not what for.
            has_words = phrases.subject_of(re.sub(r"`[^`]*`", "", report))
            yield (6.5 if has_words else 4.5) - 2 * number + _nearness(exchange, report), report
        # An item of a list is only a part of what was done.
        for report in (each for each in phrases.reports(summary) if each not in whole):
            yield 3.5 + _nearness(exchange, report) / 2, f"{report}, among other changes"
    elif heading := re.search(r"(?m)^#{1,2} (.{30,})", summary[:400]):
        yield 5.5, phrases.of_heading(heading[1])
    for number, finding in enumerate(phrases.findings(summary)):
        if (nearness := _nearness(exchange, finding)) > 1:
            yield (2.5 if has_edits else 4.5) - number + nearness, finding


def _nearness(exchange: Exchange, text: str) -> float:
    return min(len(likeness.gist(exchange.asked) & phrases.topic(text)), 3) * 0.7


def is_vague(name: str) -> bool:
    has_subject = re.match(r"[A-Z][\w ]+: \S+ \S", name)
    return name.isascii() and not has_subject and len(phrases.subject_of(name) - _ANY_WORK) < 2


def of_files(job: Job) -> str:
    files = Counter(act.subject.rpartition("/")[2] for act in job.acts("edit"))
    others = f" and {plural(len(files) - 1, 'more file')}" if len(files) > 1 else ""
    return f"Work on {files.most_common(1)[0][0]}{others}" if files else ""
