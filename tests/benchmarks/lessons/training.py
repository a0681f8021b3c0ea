"""Makes the classifiers' examples from the labels in this folder, all of which are a model's.

`passages.tsv`   the digest of a real quotation, its scores from 0 to 3, and its kind
`typed.tsv`      the digest of a real typed sentence that is a rule or is unsure; the others are neither
`replies.tsv`    written replies: their batch, score and kind, and the request
`sentences.tsv`  written sentences: their batch, and whether each is a rule, a decision or neither
`reversals.tsv`  a written note, a message that reverses it, and two that do not
The two `unseen` files only measure.
"""

import json
import random
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

from benchmarks.lessons.fitting import Case, Example, fitted

from backstory.features.lessons import classifier, overturning, reversals, said, signs
from backstory.features.lessons.candidates import candidates_of
from backstory.rules import statements
from backstory.rules.identity import text_digest
from backstory.store.exchanges import Exchange, Step

# A score of 1 is a near miss, and 2 is worth keeping.
WORTH = {"0": 0, "1": 0.2, "2": 0.9, "3": 1}
# Each question has its penalty, and the fewest examples that a sign needs.
FITS = {
    "worth": (12, 8),
    "cause": (12, 25),
    "rule": (2.5, 3),
    "choice": (1.5, 3),
    "turns": (1, 3),
    "reverses": (0.7, 3),
}


def rows(name):
    return [line.split("\t") for line in Path(__file__).with_name(name).read_text("utf-8").splitlines()]


def digest(text):
    return text_digest(text)[:12]


PASSAGES = {key: rest for key, *rest in rows("passages.tsv")}
TYPED = dict(rows("typed.tsv"))


def is_worth_keeping(text):
    scores, _ = PASSAGES.get(digest(text), ("", ""))
    return scores[-1] >= "2" if scores else None


class Examples:
    def __init__(self, teams):
        self.of = {question: [] for question in FITS}
        self.cases = defaultdict(list)
        self.typed, self.notes = {}, {}
        for team in teams:
            for session in team.sessions.values():
                for exchange, following in zip(session, [*session[1:], None], strict=False):
                    self._add_passages(team.name, exchange, following)
                    self.typed |= {each: team.name for each, _ in statements.sentences_of(exchange.request)}
        self._add_replies()
        self._add_sentences()
        self._add_reversals()
        self._add_pairs()

    def _add_passages(self, team, exchange, following):
        around = signs.of_exchange(exchange, following)
        for candidate in candidates_of(exchange):
            if label := PASSAGES.get(digest(candidate.text)):
                (scores, kind), own = label, signs.of_candidate(candidate, exchange, around)
                truth, weight = mean(map(WORTH.get, scores)), len(scores) ** 0.5
                self.of["worth"].append(Example(own, truth, team, weight))
                # The model is never asked about what the words rule out.
                if truth > 0.5 or classifier.chance("worth", own) > 0.15:
                    self.cases["passages"].append(Case((candidate.text,), (truth,), team, weight))
                self.of["cause"] += [Example(own, kind == "g", team)] if kind else []
                self.notes |= {candidate.text: team} if kind in ("d", "r") and scores[-1] >= "2" else {}

    def _add_replies(self):
        """They teach the wording of other projects. Their places in a conversation are drawn by chance."""
        draw = random.Random(16)
        for batch, label, request, reply in rows("replies.tsv"):
            self.cases["passages"].append(Case((reply,), (WORTH[label[0]],), "written"))
            others = [Step("edit", path="a"), Step("prose", text="Let me look.")]
            before, after = (
                draw.choices(others, k=draw.choice(sizes)) for sizes in ((0, 1, 2), (0, 0, 1, 3))
            )
            exchange = Exchange(
                "", "", "", "", 0, request, steps=(*before, Step("prose", text=reply), *after)
            )
            for candidate in candidates_of(exchange)[:1]:
                own = signs.of_candidate(candidate, exchange, signs.of_exchange(exchange, None))
                self.of["worth"].append(Example(own, WORTH[label[0]], f"written {batch[0]}", 1.2))
                self.of["cause"] += (
                    [Example(own, label[1] == "g", f"written {batch[0]}")] if label[1:] else []
                )

    def _add_sentences(self):
        labelled = [(f"written {batch}", label, text) for batch, label, text in rows("sentences.tsv")]
        labelled += [(team, TYPED.get(digest(text), "none"), text) for text, team in self.typed.items()]
        for source, label, text in labelled:
            if label != "unsure":
                # Real sentences are seldom rules, and written ones must not drown that out.
                own, weight = said.signs_of(text), 1 if source.startswith("written") else 4
                self.of["rule"].append(Example(own, label == "rule", source, weight))
                self.of["choice"].append(Example(own, label == "decision", source, weight))
                truths = label == "rule", label == "decision"
                self.cases["typed"].append(Case((text,), truths, source, weight**0.5))

    def _add_reversals(self):
        """Nearly every sentence leaves nearly every note standing, so pairs drawn by chance count as such."""
        draw, written = random.Random(16), rows("reversals.tsv")
        olds, real = [row[1] for row in written], list(self.notes)
        pairs = []
        for batch, earlier, *later in written:
            for number, text in enumerate(later):
                self.of["turns"].append(Example(reversals.signs_of_turn(text), not number, batch))
                pairs.append((text, earlier, not number, batch, 3 if batch == "plain" else 1))
            pairs += [
                (later[0], other, False, "by chance", 0.15)
                for other in draw.sample(olds, 60)
                if other != earlier
            ]
        for text, team in self.typed.items():
            self.of["turns"].append(Example(reversals.signs_of_turn(text), False, team, 0.2))
            if statements.is_firm(text):
                others = draw.sample(olds, 40) + [
                    each for each in draw.sample(real, 20) if self.notes[each] != team
                ]
                pairs += [(text, other, False, team, 0.3) for other in others]
        self.of["reverses"] = [
            Example(own, *rest)
            for later, earlier, *rest in pairs
            if (own := reversals.signs_of_pair(later, earlier))
        ]

    def _add_pairs(self):
        """The model is slow to train, so it gets few of the pairs drawn by chance, and only hard ones."""
        draw, written = random.Random(16), rows("reversals.tsv")
        olds = [row[1] for row in written]
        for batch, earlier, *later in written:
            self.cases["pairs"] += (Case((earlier, text), (not n,), batch) for n, text in enumerate(later))
        firm = [(None, text) for text in self.typed if statements.is_firm(text)]
        for own, text in [row[1:3] for row in draw.sample(written, 900)] + draw.sample(firm, 500):
            near = [old for old in draw.sample(olds, 80) if old != own and reversals.signs_of_pair(text, old)]
            self.cases["pairs"] += (Case((old, text), (False,), self.typed.get(text, "")) for old in near[:1])

    def weights(self, without=None):
        return {
            question: fitted([each for each in self.of[question] if each.source != without], *fit)
            for question, fit in FITS.items()
        }


def ship(examples):
    for question, weights in examples.weights().items():
        text = json.dumps(weights, separators=(",", ":"), ensure_ascii=False)
        (classifier.FOLDER / f"{question}.json").write_text(text + "\n", encoding="utf-8")


def report_unseen(model):
    """Measures the shipped weights on written examples that they have not seen."""
    counts = Counter()
    for label, text in rows("unseen_sentences.tsv"):
        counts[label, "of"] += 1
        counts[label, "kept as a rule"] += bool(said.rules_in(text, model))
        counts[label, "agent asked"] += bool(said.likely_rules_in(text))
        counts[label, "kept as a rule or decision"] += bool(
            said.rules_in(text, model) or said.choices_in(text, model)
        )
    for label, earlier, later in rows("unseen_reversals.tsv"):
        turning = overturning.turning_sentences(later)
        counts[label, "of"] += 1
        for what, asked, least in (
            ("overturned", model, reversals.SURE),
            ("agent asked", None, reversals.LIKELY),
        ):
            counts[label, what] += any(reversals.chance_of(each, earlier, asked) >= least for each in turning)
    for label in dict.fromkeys(label for label, _ in counts):
        print(
            f"Written, {label}:",
            ", ".join(f"{what} {n}" for (own, what), n in counts.items() if own == label),
        )
