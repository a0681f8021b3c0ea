"""How often an anchor is found where its code really went, beside three simpler ways.

    python -m benchmarks.anchors.accuracy CLONES [--cases FILE] [--misses]

CLONES holds a clone of each project in `history.SUFFIXES`, named like the repository.
"""

import argparse
from collections import defaultdict
from difflib import SequenceMatcher

from benchmarks.anchors.history import CASES, TUNED_ON, History, Region, read_cases

from backstory.features.anchors.matcher.capture import anchor_at
from backstory.features.anchors.matcher.match import follow
from backstory.features.anchors.matcher.sketch import Target, portable
from backstory.features.anchors.matcher.source import Source
from backstory.model import Anchor


class Commit:
    """The files of one commit, as the matcher wants them."""

    def __init__(self, files, sources):
        self.files, self._sources = files, sources

    def source(self, path):
        lines = self.files.get(path, ())
        if id(lines) not in self._sources:
            self._sources[id(lines)] = Source(lines)
        return self._sources[id(lines)]


def text_of(files, region):
    return files[region.path][region.start - 1 : region.end]


def fixed_lines(region, path, old, new):
    return region._replace(path=path) if region.end <= len(new) else None


def exact_text(region, path, old, new):
    code = old[region.start - 1 : region.end]
    starts = [start + 1 for start in range(len(new)) if new[start : start + len(code)] == code]
    start = min(starts, key=lambda start: abs(start - region.start), default=None)
    return start and Region(path, start, start + len(code) - 1)


def line_diff(region, path, old, new):
    """Kept lines move with the diff, and replaced ones become the lines at the same offset in the hunk."""
    lines = [
        min(new_start + line - old_start, new_stop - 1) + 1
        for _, old_start, old_stop, new_start, new_stop in SequenceMatcher(
            None, old, new, False
        ).get_opcodes()
        for line in range(max(old_start, region.start - 1), min(old_stop, region.end))
        if new_stop > new_start
    ]
    return Region(path, lines[0], lines[-1]) if lines else None


def answers(case, history, sources):
    """Each way's region, and whether it presents the code as unchanged. Simple ways are told of renames."""
    before, after = (Commit(history.tree(commit), sources) for commit in (case.before, case.after))
    region = case.region
    path = history.renames(case.before, case.after).get(region.path, region.path)
    for way in (fixed_lines, exact_text, line_diff):
        found = way(region, path, before.files[region.path], after.files.get(path, []))
        yield way.__name__.replace("_", " "), found, None
    anchor = anchor_at(*region, before.source, before.files)
    for name, each in (("Backstory", anchor), ("team note", Anchor(*region, surroundings=portable(anchor)))):
        place = follow(Target(each), after.source, after.files.keys)
        yield name, None if place.state == "gone" else Region(*place[:3]), place.state


def verdict(found, truth):
    """Right means that at least half of the longer region's lines agree, or that both say gone."""
    if found is None:
        return "right" if truth is None else "lost"
    if truth is None or truth.path != found.path:
        return "wrong"
    shared = min(found.end, truth.end) - max(found.start, truth.start) + 1
    longer = max(found.end - found.start, truth.end - truth.start) + 1
    return "right" if 2 * shared >= longer else "partly" if shared > 0 else "wrong"


def groups_of(case, history):
    if case.truth is None:
        fate = "removed"
    elif case.truth.path != case.region.path:
        fate = "in another file"
    else:
        texts = text_of(history.tree(case.before), case.region), text_of(history.tree(case.after), case.truth)
        fate = "same text" if texts[0] == texts[1] else "edited"
    return ["all", "tuned on" if case.project in TUNED_ON else "held out", f"{case.label} labels", fate]


def report(results):
    ways = list(results["all"])
    print(f"| right | cases | {' | '.join(ways)} |\n|{'---|' * (len(ways) + 2)}")
    for group, by_way in results.items():
        shares = [f"{sum(v == 'right' for v, _ in by_way[way]) / len(by_way[way]):.1%}" for way in ways]
        print(f"| {group} | {len(by_way[ways[0]])} | {' | '.join(shares)} |")
    for group in [name for name in ("all", "held out") if name in results]:
        for way, outcomes in results[group].items():
            wrong = [state for outcome, state in outcomes if outcome == "wrong"]
            share, fresh = len(wrong) / len(outcomes), wrong.count("fresh")
            print(f"{group}, {way}: {share:.1%} on wrong code, {fresh} of them as fresh")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones")
    parser.add_argument("--cases", default=CASES)
    parser.add_argument("--misses", action="store_true", help="list the cases that Backstory gets wrong")
    options = parser.parse_args()
    cases = read_cases(options.cases)
    histories = {project: History(options.clones, project) for project in {case.project for case in cases}}
    results, sources = defaultdict(lambda: defaultdict(list)), {}
    for case in cases:
        groups = groups_of(case, histories[case.project])
        for way, found, state in answers(case, histories[case.project], sources):
            outcome = verdict(found, case.truth)
            for group in groups:
                results[group][way].append((outcome, state))
            if options.misses and way == "Backstory" and outcome != "right":
                print(outcome, *case[:5], "found", found, state)
    report(results)


if __name__ == "__main__":
    main()
