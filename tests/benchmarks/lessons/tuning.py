"""Learns the additions of `features.lessons.encoder`. This needs PyTorch, which the tests do not install."""

import random

import numpy as np
import torch
from torch.nn import functional

from backstory.features.lessons.encoder import HEADS, LAYERS, MATRICES, WIDTH

RANK = 8
ROUNDS = 2
BATCH = 16
RATE = 1.5e-3
DROPPED = 0.1
SEED = 16


class Tuned:
    """It does what the encoder does, for many texts at once and with gradients."""

    def __init__(self, encoder, questions):
        torch.manual_seed(SEED)
        self.encoder = encoder
        self.matrices = {name: torch.tensor(matrix) for name, matrix in encoder.matrices.items()}
        self.additions = {"head": 0.02 * torch.randn(WIDTH, questions), "bias": torch.zeros(questions)}
        for name, matrix in self.matrices.items():
            self.additions[f"{name}.down"] = torch.randn(len(matrix), RANK) / len(matrix) ** 0.5
            self.additions[f"{name}.up"] = torch.zeros(RANK, matrix.shape[1])
        for each in self.additions.values():
            each.requires_grad_()

    def plain(self, name):
        return torch.tensor(self.encoder.weights.plain(name))

    def odds(self, batch, dropped=0.0):
        own = [torch.tensor(self.encoder.embedded(*texts)) for texts in batch]
        sizes = torch.tensor([len(each) for each in own])
        rows = functional.dropout(torch.nn.utils.rnn.pad_sequence(own, batch_first=True), dropped)
        is_token = torch.arange(rows.shape[1]) < sizes[:, None]
        for layer in range(LAYERS):
            rows = self.layer(rows, f"encoder.layer.{layer}", is_token)
        pooled = (rows * is_token[..., None]).sum(1) / sizes[:, None]
        return functional.dropout(pooled, dropped) @ self.additions["head"] + self.additions["bias"]

    def layer(self, rows, layer, is_token):
        def through(given, matrix):
            name = f"{layer}.{matrix}"
            # The frozen matrix is kept apart from its addition, so that it needs no gradient.
            flat, (down, up) = (
                given.flatten(0, 1),
                (self.additions[f"{name}.{part}"] for part in ("down", "up")),
            )
            frozen = torch.addmm(self.plain(f"{name}.bias"), flat, self.matrices[name])
            return frozen.addmm_(flat @ down, up).unflatten(0, given.shape[:2])

        def normal(given, owner):
            gain, bias = (self.plain(f"{layer}.{owner}.LayerNorm.{name}") for name in ("weight", "bias"))
            return functional.layer_norm(given, (WIDTH,), gain, bias, 1e-12)

        heads = (through(rows, name).unflatten(2, (HEADS, -1)).transpose(1, 2) for name in MATRICES[:3])
        mixed = functional.scaled_dot_product_attention(*heads, attn_mask=is_token[:, None, None])
        rows = normal(rows + through(mixed.transpose(1, 2).flatten(2), MATRICES[3]), "attention.output")
        wide = functional.gelu(through(rows, "intermediate.dense"), approximate="tanh")
        return normal(rows + through(wide, "output.dense"), "output")

    def stored(self):
        return {name: each.detach().numpy().astype(np.float16) for name, each in self.additions.items()}


def batches(cases, draw):
    """Texts of a like length go together, since padding costs as much as words."""
    ordered = sorted(cases, key=lambda case: sum(map(len, case.texts)) * draw.uniform(0.85, 1.15))
    found = [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]
    return draw.sample(found, len(found))


def tuned(encoder, cases):
    model, draw = Tuned(encoder, len(cases[0].truths)), random.Random(SEED)
    queue = [batch for _ in range(ROUNDS) for batch in batches(cases, draw)]
    optimizer = torch.optim.AdamW(model.additions.values(), RATE, foreach=True)
    for step, batch in enumerate(queue):
        done = (step + 1) / len(queue)
        optimizer.param_groups[0]["lr"] = RATE * min(done / 0.06, (1 - done) / 0.94)
        truths = torch.tensor([case.truths for case in batch], dtype=torch.float32)
        weights = torch.tensor([[case.weight] for case in batch])
        odds = model.odds([case.texts for case in batch], DROPPED)
        functional.binary_cross_entropy_with_logits(odds, truths, weights).backward()
        torch.nn.utils.clip_grad_norm_(model.additions.values(), 1)
        optimizer.step()
        optimizer.zero_grad()
    return model


def write(folder, encoder, cases, without=()):
    """`cases` has those for each file of additions, and `without` names the teams to leave out."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, own in cases.items():
        wanted = list({case.texts: case for case in own if case.source not in without}.values())
        np.savez_compressed(folder / f"{name}.npz", **tuned(encoder, wanted).stored())
