"""Finds the words in prompts, replies and names that could stand as a title."""

import re
from collections.abc import Iterator

from backstory.formats.text import cut_at_word, one_line
from backstory.rules import gist, likeness

WIDTH = 90

_CHANGING = frozenset(
    """add fix remove replace rename move implement create update change refactor extract convert migrate
    delete simplify switch restore revert enable disable wire document consolidate upgrade introduce rewrite
    write make build split modify handle apply pass wrap support allow prevent drop extend improve set
    configure integrate port bump clean declutter hide show store cache expose generate design redesign plan
    draft reduce increase limit validate ensure rework resolve address use keep return send log merge rebase
    deploy release install round speed optimize optimise sort filter unify separate reorder translate finish
    complete put turn stop skip raise include exclude load save parse render display track sync retry adjust
    correct cover patch""".split()
)
_LOOKING = frozenset(
    """check review investigate research explain find debug verify test analyze analyse audit compare
    explore look get take try figure discuss perform run evaluate assess reproduce trace measure profile
    help""".split()
)
_ACHIEVED = (
    r"(?!(?:Need|Check|Confirm|Verifi|Notic|Launch|Start|Open|Bas|Expect|Fail|Pass|Us|Look|Tri|Agre|Unus"
    r"|Relat)ed )"
    r"[A-Z][a-z]+ed (?!in |by )|(?:Rewrote|Wrote|Made|Built|Split) "
)
_OPENER = (
    r"(?i)^(?:(?:all )?done|fixed|perfect|great|ok(?:ay)?|summary|so|(?:the )?fix)\s*[—–:,!-]+\s*"
    r"|^(?:\w+, )?(?:I"
    r"|we)(?:['’]ve| have)? (?:also |now |just |successfully )*(?=\w+ed |made |built |wrote |rewrote |split )"
)
_NO_OUTCOME = (
    r"(?i)^(?:good|it|this|that|these|those|they|both|all|everything|you|i|we|here|there|now|the (?:fix"
    r"|changes?|plan|pr|commit|branch|build|implementation|code|file|issue|tests?))\b"
    r"|\b(?:tests?|checks?|lint|build|ci)\b.{0,25}\b(?:pass|green|clean|succe)"
    r"|\b(?:pushed|committed|will|should|would|could|can|not yet)\b|https?:|\?$|\blines? \d"
    r"|\b(?:two|three|\d+|these|following) changes"
)
_CAUSE = r"(?i).{0,20}?\b(?:cause|problem|issue|bug)(?: here| is clear| is| was)*(?: that|:| [—–-])? "
_INTENT = (
    r"(?i)(?:now,? |first,? )?(?:I['’]ll|I will|let me|I['’]m going to|I need to) (?:now |also |first )?(.*)"
)
_GENERAL_WORDS = likeness.gist(
    """all both each first now please pls fix fixes issue issues minor comment comments change changes thing
    things one two three four five rest remaining other phase step option same again edit edits ok okay yes
    yeah nice let lets get make sure add update simple some new also just try keep going go continue work
    stuff need want think like good back file files code error errors test tests relevant current latest
    create implement plan implementation check look right really maybe see use still dont don't previous
    everything anything"""
)
_SLASH_COMMAND = r"(?s)(?:/|[Uu]se the (?=\S+ skill))(?:[\w-]+:)?([\w-]+)(?: skill(?: for)?)?(?:\s+(.*))?"
_TEST_FILE = r"(?<![\w-])(?:[\w-]+[._](?:test|spec|eval)\.\w+|test_\w+\.py)"
_OFFER = r"(?i)\b(?:(?:want|like) me to|(?:shall|should) (?:I|we)) (?:go ahead and |also )?([^?]+)\?"
_JOINTS = (
    r", (?:so|which|and|but|with|as|since|then|\w+ing)\b| (?:so that|so|because|since"
    r"|instead of|rather than) ",
    r", | (?:that|which|by \w+ing|using|when|while|and then|before|after|based on) ",
    r" (?:and|with|for|to|in|from) (?!.* (?:and|with|for|to|in|from) )",
)


def topic(text: str) -> set[str]:
    """Gives the words that say what a text is about. "Fix all 5 issues" has none."""
    return {
        word for word in likeness.gist(f"{text} fix") - _GENERAL_WORDS if not re.fullmatch(r"[\d.]+", word)
    }


def orders(prompt: str) -> Iterator[str]:
    for number, sentence in enumerate(gist.wishes(prompt)):
        # Far into a prompt, a bare line such as "Show details" was pasted from a screen.
        if number > 2 and sentence[:1].isupper() and not sentence.endswith("."):
            continue
        sentence = re.sub(r"(?i)^(?:[\w ]{1,25}: let['’]?s )?(?:(?!apply)\w{3,}ly )?", "", sentence)
        sentence = re.sub(r"(?i)^shouldn['’]?t we (?:just )?(.*?)(?: then)? ?\?$", r"\1", sentence)
        verb, _, rest = sentence.partition(" ")
        is_about_it = re.match(r"(?i)(?:it|that|this|them|these|those|sure|is|are|was|of)\b", rest)
        is_order = verb.lower() in _CHANGING | _LOOKING and not is_about_it and not sentence.endswith("?")
        if is_order and " --" not in sentence and topic((order := clause(sentence)).partition(" ")[2]):
            yield order


def may_be_order(sentence: str) -> bool:
    """Any word can be a verb, in any language. So this only rules out a question or an English remark."""
    remark = (
        r"(?i)(?:wh\w+|how|is|are|was|do|does|did|can|could|would|should|will|ha[sd]|have|i|we|you|it|they"
        r"|t?here|th(?:e|is|at|ese|ose)|an?|my|our|some|one|all|both|in|on|at|for|from|with|if|as|after"
        r"|before|or|no|not"
        r"|still|just|maybe|continue|proceed|sorry|thanks|yes)\b|.*(?:\?|\b(?:is|are|was|has|can|fails|failed)\b)"
    )
    return (
        bool(re.match(r"\w+ \S+ \S", sentence))
        and not re.match(remark, sentence)
        and len(topic(sentence)) > 2
    )


def is_foreign(text: str) -> bool:
    """Orders are recognised in English only, so in another script the request itself has to do."""
    return sum(letter.isalpha() and not letter.isascii() for letter in text) > len(text) / 12


def subject_of(name: str) -> set[str]:
    """Gives the topic of a name without its verb."""
    verb, _, rest = name.partition(" ")
    is_verb = verb.lower() in _CHANGING | _LOOKING or verb.endswith((":", "ed"))
    return topic(rest if is_verb else name)


def changes_things(order: str) -> bool:
    return order.partition(" ")[0].lower() in _CHANGING


def of_command(prompt: str) -> str:
    """`/work:implement-plan plans/2026-03-10-task-folder.md` is "Implement plan: task folder"."""
    command = re.fullmatch(_SLASH_COMMAND, prompt.strip())
    if not command:
        return ""
    name, rest = command[1].replace("-", " ").capitalize(), (command[2] or "").strip()
    first, *more = rest.split() or [""]
    if re.search(r"\w[/-]\w", first) and "://" not in first:
        return f"{name}: {in_words(first)}"
    about = next(orders(rest), "") or next(iter(gist.wishes(rest)), "")
    about = re.sub(r"(?i)^based on .*?, ", "", about)
    about = about.lstrip('"“') if about.count('"') % 2 or about[:1] == "“" or about[-1:] == '"' else about
    if more and not any(orders(rest)):  # A remark is understood only as a whole.
        about = "; ".join([about.rstrip("."), *gist.wishes(rest)[1:2]]) if len(about) < 50 else about
        about = one_line(rest) if about.endswith((":", "{")) else about
        return f"{name}: {cut_at_word(about, 140).rstrip('.')}"
    about = in_words(first) if "." in first and not more else about[:1].lower() + about[1:]
    return clause(f"{name}{': ' if more else ' '}{about}")


def in_words(name: str) -> str:
    """`plans/2026-03-10-task-folder.md` is "task folder"."""
    last = name.rstrip("/.").rpartition("/")[2].lstrip("@")
    return re.sub(r"[-_]", " ", re.sub(r"^[\d.-]+-|\.\w+$", "", last)).lower()


def of_heading(heading: str) -> str:
    label = r"(?i)^(?:\w+ )?(?:plan|research): |(?: [—–-])? implementation plan$"
    bare = re.sub(label, "", heading)
    return clause(heading if heading.startswith(bare) and bare.count(" ") < 2 else bare, whole=True)


def of_common_job(prompt: str) -> str:
    """Some jobs are asked for in a hundred ways, and have one name."""
    reviewer = r"(?:review(?:er)?s?|PR|code ?rabbit\w*|bugbot|copilot)"
    comments = r"(?:comments?|feedback|findings|threads)"
    opening = prompt[:400]
    if re.search(
        rf"(?i)\b(?!PR){reviewer}\b[^.?]{{0,40}} {comments}|PR {comments}"
        rf"|\b{comments} (?:from|on|by) (?:\w+ )?{reviewer}",
        opening,
    ):
        return "Address review comments"
    failing = re.search(r"(?i)\b(e2e |unit |integration |acceptance )?tests? (?:\w+ ){0,3}fail", opening)
    files = set(re.findall(_TEST_FILE, prompt[:20_000]))
    if len(files) == 1 and reports_failure(prompt):
        return f"Work on the failing {files.pop()}"
    if failing or re.search(r"\(fail\) |FAILED \S+::|--- FAIL: ", prompt[:20_000]):
        return f"Work on the failing {(failing and failing[1]) or ''}tests"
    return ""


def of_pasted_issue(prompt: str) -> str:
    """A pasted issue or review comment opens with a line that says what is wrong."""
    found = re.match(r"([A-Z\"`][^\n{}|]{30,130}[\w`)])\n\s*[A-Z`\w](?s:.{200})", prompt.strip())
    is_heading = (
        found and len(topic(found[1])) > 4 and not re.search(r"\b(?:I|you|we)\b|Error|[.?] | --", found[1])
    )
    return (
        f"Address “{clause(found[1], 110, whole=True)}”"
        if found and is_heading and not any(orders(found[1]))
        else ""
    )


def reports_failure(prompt: str) -> bool:
    """Tells a pasted error, or word that a fix did not help."""
    still = (
        r"(?i)\bstill (?:fail|broken|not|do(?:es)?n|get|see|happen|the same)|\bsame (?:error|issue|problem)"
    )
    return bool(
        re.search(still, prompt[:200]) or re.search(r"Error: |\b(?:[Ff]ailed:|FAIL)|\(fail\)", prompt[:2000])
    )


def of_offer(question: str) -> str:
    """ "Want me to split the table?" is "Split the table". Of "this or that?", a yes picks neither."""
    offer = re.search(_OFFER, question)
    return next(orders(offer[1]), "") if offer and " or " not in offer[1] else ""


def as_built(name: str) -> str:
    """A request to plan something no longer names the work once that is being built."""
    verb = r"(?:(?:create|write|make|draft) (?:an? |the )?(?:\w+ )?)?"
    planning = rf"(?i)^{verb}plan:? (?:the )?(?:implementation )?(?:for |of )?"
    return re.sub(planning + r"(?!to |how )", "Implement ", name)


def findings(reply: str) -> Iterator[str]:
    """Gives the opening statements of an answer, where they can be understood alone."""
    for sentence in gist.statements(reply)[:3]:
        text = re.sub(
            r"(?i)^(?:yes|no|correct|right|short answer|good \w+|found it)\s*[—–:,!-]+\s*", "", sentence
        )
        leans = r"(?i)(?:it|th[aie][st]e?|they|those|your?|I|we|here|now|ok|so|but|and|both|all|if)\b|.*[:?]$"
        if len(text.split()) > 5 and not (re.match(leans, text) or re.match(_CAUSE, text)):
            yield clause(text, 110)


def of_cause(reply: str) -> str:
    said = next(iter(gist.statements(gist.cause(reply))), "")
    named = re.match(_CAUSE, said)
    text = said[named.end() :] if named else said
    leans = (
        r"(?i)(?:in|with|on|at|it|this|that|ok|so|the same|\w+ing at)\b|\S+:"
        r"|.*(?::$|\b(?:likely|probably|either|may|might|me|I|we|cause|issue|problem|error is"
        r"|lines? \d+)\b)"
    )
    return f"Found: {clause(text, 100)}" if len(text.split()) > 5 and not re.match(leans, text) else ""


def of_verdict(reply: str) -> str:
    found = re.search(r"(?im)^[#* ]*(?:overall |final )?verdict\W+(\w.{2,})", reply)
    return clause(re.split(r"\. | [—–-] ", found[1].replace("**", ""))[0], 60) if found else ""


def intents(reply: str) -> Iterator[str]:
    for sentence in re.split(r"(?<=[.!:])\s+", reply[:1000].replace("**", "")):
        if found := re.match(_INTENT, sentence):
            aim = re.sub(r"^fix (?:this|that|it) by (\w+)ing", lambda way: _verb(way[1]), found[1])
            if not re.search(r"(?i)\b(?:debug|todo|task list|tasks and|directory|branch|imports?)\b", aim):
                yield from filter(changes_things, orders(aim))


def _verb(stem: str) -> str:
    return next((verb for verb in (stem, f"{stem}e", stem[:-1]) if verb in _CHANGING), stem)


def reports(reply: str) -> Iterator[str]:
    """Gives the sentences of an agent's summary that say what it changed."""
    for sentence in gist.statements(reply)[:6]:
        text = _capitalised(re.sub(_OPENER, "", re.sub(_OPENER, "", sentence.replace("**", ""))))
        if re.match(r"(?i)(?:the )?fix: ", sentence) and changes_things(text):
            yield clause(text)
        if not (re.match(_ACHIEVED, text) or re.search(r"\w`? (?:now|no longer) \w", text)):
            continue
        if len((text := clause(text)).split()) >= 4 and not re.search(_NO_OUTCOME, text):
            yield text


def clause(text: str, width: int = WIDTH, *, whole: bool = False) -> str:
    """Shortens a sentence at a joint, so that what is left still reads as one."""
    text = re.sub(r"https?://\S+/(?:issues|pull)/(\d+)\S*", r"#\1", " ".join(text.split()))
    text = re.sub(r"(?i) \([^()]*\)|,? (?:pls|please|for me)\b", "", text)
    text = re.sub(r"(?<!\S)@?(?:[\w.~-]*/){2,}(?=[\w-]+\.\w)", "", text)
    if not whole:
        starts = (text[: j.start()] for j in re.finditer(r" [—–-] |; |: ", text) if j.start() > 24)
        text = next((start for start in starts if start.count("`") % 2 == 0), text)
    for joint in _JOINTS:
        ends = [j.start() for j in re.finditer(joint, text[: width + 12]) if 24 < j.start() <= width]
        ends = [end for end in ends if text[:end].count("`") % 2 == 0]
        text = text[: ends[-1]] if len(text) > width and ends else text
    text = re.sub(r" (?:covering|including|with|to|that|as follows):$| (?:and|or)$", "", text)
    return _capitalised(cut_at_word(text.rstrip(".:!, "), width))


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:] if re.match(r"[a-z]+(?: |$)", text) else text
