"""Finds the exchanges that wrote some lines, wherever those have moved and however they are laid out."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from backstory.features.history.exchanges import fingerprints
from backstory.features.history.exchanges.fingerprints import RUN
from backstory.features.memory import Memory
from backstory.model import DAY, MINUTE
from backstory.rules.gist import is_confirmation
from backstory.store import exchanges
from backstory.store.exchanges import Exchange, Step
from backstory.workspace import git

_AROUND = 25
_MOST_CANDIDATES = 60
_MOST_MARKS = 2000
# So many words in a row must be an exchange's, if it wrote them in another file; in this file far fewer do.
_WORDS_ELSEWHERE = 20
_WORDS_IF_REPEATED = 12
_SHARE_OF_A_LINE = 0.85
_CLOCKS_DIFFER = 5 * MINUTE
_WORDS_OF_A_COMMON_LINE = 6
_SOON = 2 * DAY
_FEWEST_LETTERS = 10
_SHORT_REQUEST = 5
_SHORTEST_REASON = 60


class Written(NamedTuple):
    exchange: Exchange
    lines: tuple[int, ...]
    """It wrote these of the lines that were asked about."""
    reason: str
    """The agent said this last before the edit, or else in closing."""
    proposal: str = ""
    """Where the request only agrees or chooses, it answered these words of the agent's."""
    is_move: bool = False
    """It only brought the lines here from the file in which another exchange had written them."""


class _Claim(NamedTuple):
    exchange: Exchange
    step: Step
    is_here: bool
    is_whole: bool
    words: int
    """So many words in a row, the line's among them, are the exchange's."""
    is_weak: bool
    """The line is common or short, so its commit must follow soon for the claim to hold."""
    is_move: bool

    def fits(self, committed: float | None) -> bool:
        if committed is None:
            return not self.is_weak
        return committed - self.step.at >= -_CLOCKS_DIFFER and (
            not self.is_weak or committed - self.step.at <= _SOON
        )


class _Text:
    """Holds the words of a file, and the runs that they form."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.words = [fingerprints.words_of(line) for line in lines]
        self.starts = [0]
        for words in self.words:
            self.starts.append(self.starts[-1] + len(words))
        self.runs = fingerprints.of_runs([word for words in self.words for word in words])
        self.hashes = [fingerprints.of_words(words) for words in self.words]
        self.repeats = Counter(self.hashes)


def that_wrote(
    memory: Memory,
    path: str,
    lines: Sequence[str],
    first: int,
    last: int,
    committed: Mapping[int, float] | None = None,
    *,
    with_moves: bool = False,
    blame: bool = True,
) -> list[Written]:
    """Gives the best first. `lines` is the whole file.

    No exchange can have written a line that was committed before it. Blame says when that was, and the caller
    may know of earlier times in `committed`. Without `blame` only those count.
    """
    text = _Text(lines)
    asked = [row for row in range(max(first, 1) - 1, min(last, len(lines))) if text.words[row]]
    claims: dict[int, list[_Claim]] = defaultdict(list)
    for exchange in _candidates(memory, path, text, asked):
        for row, claim in _claims(exchange, path, text, asked):
            claims[row].append(claim)
    committed = dict(committed or {})
    for line, blamed in _blamed(memory, path, lines, claims).items() if claims and blame else ():
        committed[line] = min(blamed, committed.get(line, blamed))
    won: dict[str, list[tuple[int, int, _Claim]]] = defaultdict(list)
    moved: dict[str, list[tuple[int, int, _Claim]]] = defaultdict(list)
    for row, rivals in claims.items():
        at = committed.get(row + 1)
        best = _best([claim for claim in rivals if claim.fits(at) and not claim.is_move])
        for rank, claim in enumerate(best):
            won[claim.exchange.id].append((rank, row, claim))
        if with_moves and best and not best[0].is_here:
            for claim in _best([claim for claim in rivals if _brought(claim, best[0])])[:1]:
                moved[claim.exchange.id].append((0, row, claim))
    ranked = sorted(won.values(), key=lambda wins: -sum(len(text.words[row]) / 4**n for n, row, _ in wins))
    ranked += (wins for id, wins in moved.items() if id not in won)
    return [_written(memory, wins) for wins in ranked]


def _brought(claim: _Claim, writer: _Claim) -> bool:
    return claim.is_move and claim.is_here and not claim.is_weak and claim.step.at > writer.step.at


def _candidates(memory: Memory, path: str, text: _Text, asked: Sequence[int]) -> list[Exchange]:
    if not asked:
        return []
    near = range(max(0, asked[0] - _AROUND), min(len(text.words), asked[-1] + _AROUND + 1))
    marks = {text.hashes[row] for row in near[:_MOST_MARKS] if len(text.words[row]) > 1}
    marks.add(exchanges.path_mark(path))
    found = exchanges.marked(memory.store, memory.project.id, marks, _MOST_CANDIDATES)
    return [exchange for exchange in found if memory.scope.team or not exchange.published]


def _claims(exchange: Exchange, path: str, text: _Text, asked: Sequence[int]) -> list[tuple[int, _Claim]]:
    by_file: dict[str, list[Step]] = defaultdict(list)
    for step in exchange.steps:
        if step.added:
            by_file[step.path].append(step)
    found: dict[int, _Claim] = {}
    moved = _found_there(exchange)
    near = text.runs[max(0, text.starts[asked[0]] - RUN) : text.starts[asked[-1] + 1]]
    for file, steps in sorted(by_file.items(), key=lambda item: item[0] != path):
        runs = {run for step in steps for run in step.runs}
        added = {line for step in steps for line in step.added}
        if runs.isdisjoint(near) and file != path:
            continue
        stretch = _stretches(text, runs)
        for row in asked:
            own = stretch[text.starts[row] : text.starts[row + 1]]
            is_whole, words = text.hashes[row] in added, max(own)
            if row in found:
                continue
            if not (is_whole or sum(map(bool, own)) >= _SHARE_OF_A_LINE * len(own)):
                continue
            is_weak = words < _words_needed(text, row, file == path, is_whole)
            if not is_weak or (
                file == path and is_whole and sum(map(len, text.words[row])) >= _FEWEST_LETTERS
            ):
                step = _step_of(steps, text, row)
                is_move = _was_moved(text, row, moved)
                found[row] = _Claim(exchange, step, file == path, is_whole, words, is_weak, is_move)
    return list(found.items())


def _found_there(exchange: Exchange) -> set[int]:
    """Gives the lines that it removed and had not written. If it wrote one again, it only moved it."""
    own: dict[str, set[int]] = defaultdict(set)
    found = set()
    for step in exchange.steps:
        found |= set(step.removed) - own[step.path]
        own[step.path].update(step.added)
    return found


def _was_moved(text: _Text, row: int, found: set[int]) -> bool:
    """A short line that was removed in one place and written in another, without a neighbour, is chance."""
    if text.hashes[row] not in found:
        return False
    sides = (range(row - 1, -1, -1), range(row + 1, len(text.words)))
    neighbours = (next((text.hashes[other] for other in side if text.words[other]), 0) for side in sides)
    return len(text.words[row]) > _WORDS_OF_A_COMMON_LINE or not found.isdisjoint(neighbours)


def _words_needed(text: _Text, row: int, is_here: bool, is_whole: bool) -> int:
    if not is_here:
        return _WORDS_ELSEWHERE
    return RUN if is_whole and text.repeats[text.hashes[row]] == 1 else _WORDS_IF_REPEATED


def _stretches(text: _Text, runs: set[int]) -> list[int]:
    """Gives for each word the length of the unbroken stretch of these runs that holds it, or 0."""
    lengths = [0] * text.starts[-1]
    start = end = 0
    for at in [*(at for at, run in enumerate(text.runs) if run in runs), len(lengths) + 1]:
        if at >= end:
            lengths[start:end] = [end - start] * (end - start)
            start = at
        end = at + RUN
    return lengths


def _step_of(steps: Sequence[Step], text: _Text, row: int) -> Step:
    runs = set(text.runs[max(0, text.starts[row] - RUN + 1) : text.starts[row + 1]])
    return max(steps, key=lambda step: (text.hashes[row] in step.added, len(runs.intersection(step.runs))))


def _best(rivals: Sequence[_Claim]) -> list[_Claim]:
    """Of those with an equal claim the first wrote it, and a later one only wrote it out again."""
    longest = max((claim.words for claim in rivals), default=0)
    strong = [claim for claim in rivals if claim.words >= longest / 2 or (claim.is_here and claim.is_whole)]
    return sorted(
        strong, key=lambda c: (c.is_weak, not c.is_here, not c.is_whole, c.words < longest / 2, c.step.at)
    )[:2]


def _blamed(
    memory: Memory, path: str, lines: Sequence[str], claims: Mapping[int, Sequence[_Claim]]
) -> dict[int, float]:
    """Looks no further back than the first claim, and dates what is older by the last commit before that.

    A line that an editor has yet to save is not the one that blame speaks of.
    """
    # Git dates the working tree by this machine's clock, and a transcript may come from one that is ahead.
    first = min(claim.step.at for rivals in claims.values() for claim in rivals)
    since = min(first, time.time()) - 2 * _CLOCKS_DIFFER
    options = ("-w", "-M", "-C", "--no-textconv", "--line-porcelain", f"--max-age={max(int(since), 0)}")
    blamed = git.run(memory.checkout.root, "blame", *options, "--", path)
    entry = r"(?m)^(\w{40,}) \d+ (\d+).*\n(?:[^\t].*\n)*?committer-time (\d+)\n(?:[^\t].*\n)*\t(.*)"
    return {
        int(line): float(at) if commit.strip("0") else memory.now()
        for commit, line, at, code in re.findall(entry, blamed or "")
        if int(line) <= len(lines) and code.strip() == lines[int(line) - 1].strip()
    }


def _written(memory: Memory, wins: Sequence[tuple[int, int, _Claim]]) -> Written:
    exchange = wins[0][2].exchange
    edit = Counter(claim.step for _, _, claim in wins).most_common(1)[0][0]
    lines = tuple(sorted(row + 1 for _, row, _ in wins))
    return Written(exchange, lines, _reason(exchange, edit), proposal(memory, exchange), wins[0][2].is_move)


def _reason(exchange: Exchange, edit: Step) -> str:
    """Words like "Now the tests:" only announce an edit."""
    prose = [step for step in exchange.steps if step.kind == "prose"]
    leading = [step.text for step in prose if step.at <= edit.at][-3:]
    telling = [text for text in leading if len(text) >= _SHORTEST_REASON]
    return telling[-1] if telling else prose[-1].text if prose else ""


def proposal(memory: Memory, exchange: Exchange) -> str:
    """Returns the agent's last words before a request that says too little by itself."""
    if not is_confirmation(exchange.request) and len(exchange.request.split()) > _SHORT_REQUEST:
        return ""
    earlier = [
        each
        for each in exchanges.before(memory.store, exchange, 2)
        if memory.scope.team or not each.published
    ]
    said = [step.text for each in earlier for step in reversed(each.steps) if step.kind == "prose"]
    is_answer = is_confirmation(exchange.request) or (said and "?" in said[0][-300:])
    return said[0] if said and is_answer else ""
