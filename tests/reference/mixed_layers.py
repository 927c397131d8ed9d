"""Brute force for RBMs with visible units of every kind, straight from the energy."""

import itertools

import numpy as np
import pandas as pd
from scipy.special import logsumexp

import pgm
from tests.reference.layers import states

LABELS = {1: ["only"], 2: [True, False], 3: ["sun", "rain", "snow"], 4: [5, 1, 2, 8]}
GRID = np.arange(-14, 14, 0.5)  # in standard deviations; a plain sum over it is the integral


def mixed_rbm(seed, kinds, hidden=3, size=1.0):
    """`kinds` has "b" for a binary unit, "g" for a Gaussian one, or a number of states."""
    rng, names = np.random.default_rng(seed), [f"u{i}" for i in range(len(kinds))]
    labels = {
        name: LABELS[int(kind)] for name, kind in zip(names, kinds, strict=True) if kind.isdigit()
    }
    scales = {
        name: 10 ** rng.uniform(-1, 1)
        for name, kind in zip(names, kinds, strict=True)
        if kind == "g"
    }
    count = sum(int(kind) if kind.isdigit() else 1 for kind in kinds)
    weights, a, b = (rng.normal(0, size, shape) for shape in [(count, hidden), count, hidden])
    return pgm.RBM(weights, a, b, scales or None, states=labels, visible_names=names)


def scale_of(rbm, name):
    scales = rbm.visible_scale
    if isinstance(scales, np.ndarray):
        return scales[rbm.visible_names.index(name)]
    return (scales or {}).get(name)


def log_weights(rbm, row):
    """The log weight of each hidden state with one complete row, a mapping of labels."""
    own, fields, at = 0.0, rbm.hidden_bias.copy(), 0
    for name in rbm.visible_names:
        value, labels, scale = row[name], rbm.states.get(name), scale_of(rbm, name)
        if labels:
            own += rbm.visible_bias[at + labels.index(value)]
            fields += rbm.weights[at + labels.index(value)]
        elif scale:
            own -= ((value - rbm.visible_bias[at]) / scale) ** 2 / 2
            fields += value / scale * rbm.weights[at]
        else:
            own += value * rbm.visible_bias[at]
            fields += value * rbm.weights[at]
        at += len(labels or [1])
    return own + states(len(fields)) @ fields


def completions(rbm, given=None):
    """Every row that agrees with the evidence, and its log weight with each hidden state."""
    options, log_cell, at = [], 0.0, 0
    for name in rbm.visible_names:
        if name in (given or {}):
            options.append([given[name]])
        elif scale := scale_of(rbm, name):
            options.append(rbm.visible_bias[at] + scale * GRID)
            log_cell += np.log(scale * (GRID[1] - GRID[0]))
        else:
            options.append(rbm.states.get(name, (0, 1)))
        at += len(rbm.states.get(name, [1]))
    rows = [
        dict(zip(rbm.visible_names, cells, strict=True)) for cells in itertools.product(*options)
    ]
    return pd.DataFrame(rows), log_cell + np.array([log_weights(rbm, row) for row in rows])


def log_total(rbm, given=None):
    return logsumexp(completions(rbm, given)[1])


def posterior(rbm, given=None):
    """The rows that agree with the evidence, their probabilities, and the hidden units' means."""
    rows, logs = completions(rbm, given)
    table = np.exp(logs - logsumexp(logs))
    return rows, table.sum(axis=1), table.sum(axis=0) @ states(len(rbm.hidden_bias))


def distribution(rbm, name, given=None):
    rows, probabilities, _ = posterior(rbm, given)
    return [probabilities[rows[name] == s].sum() for s in rbm.states.get(name, (0, 1))]
