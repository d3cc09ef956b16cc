"""From decisions to probabilities: Platt's sigmoids, and the coupling of Wu, Lin and Weng."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from .._typing import Floats, Indices
from ..gram._on_demand import OnDemandGram
from ._dual import Problem

FOLDS = 5
FEWEST = 3  # items of a class
_NEVER_SURE = 1e-12
_NEAR_TIE = 0.1


def folds_of(copies: Indices, classes: Indices, weights: Floats) -> Indices:
    """The different items of each class are dealt out in an order that their content decides."""
    used = np.flatnonzero(weights)
    used = used[classes[used].argsort(kind="stable")]
    distinct, firsts = np.unique(copies[used], return_index=True)
    order = np.lexsort((distinct, classes[used[firsts]]))
    return (order.argsort() % FOLDS)[distinct.searchsorted(copies).clip(max=len(distinct) - 1)]


def fit_sigmoids(machine: Any, problems: Sequence[Problem], folds: Indices) -> Floats:
    """A slope and an offset per problem, from decisions on items that were held out."""
    held_out = [np.zeros(len(problem.index)) for problem in problems]
    for fold in range(FOLDS):
        outs = [folds[problem.index] == fold for problem in problems]
        parts = [
            problem.part(~out).two_sided() for problem, out in zip(problems, outs, strict=True)
        ]
        for at, solution in enumerate(machine._solve(parts)):
            used = np.flatnonzero(solution.coefficients)
            rows, columns = problems[at].index[outs[at]], parts[at].index[used]
            sums = times(problems[at].gram, rows, columns, solution.coefficients[used])
            held_out[at][outs[at]] = sums + solution.survey.bias
    return np.array(list(map(_sigmoid, problems, held_out)))


def times(gram: Any, rows: Indices, columns: Indices, vector: Floats) -> Floats:
    """K[rows, columns] @ vector, without a large copy."""
    if isinstance(gram, OnDemandGram):
        return gram.times(rows, columns, vector)
    bands = np.array_split(rows, len(rows) * len(columns) // 2**20 + 1)
    return np.concatenate([gram[np.ix_(band, columns)] @ vector for band in bands])


def _sigmoid(problem: Problem, decisions: Floats) -> Floats:
    """Maximum likelihood, with Platt's targets, which keep a small sample from certainty."""
    assert problem.weights is not None
    weights, positive = problem.weights, problem.targets > 0
    ups, downs = weights[positive].sum(), weights[~positive].sum()
    wanted = np.where(positive, (ups + 1) / (ups + 2), 1 / (downs + 2))
    scale, shares = abs(decisions).max() or 1.0, weights / weights.sum()
    inputs = np.array([decisions / scale, np.ones(len(decisions))])

    def loss(sigmoid: Floats) -> tuple[float, Floats]:
        logits = sigmoid @ inputs
        slopes = shares * (expit(logits) - wanted)
        return shares @ (np.logaddexp(0, logits) - wanted * logits), inputs @ slopes

    # A falling sigmoid would turn the model's ranking upside down.
    settings = {"bounds": [(0, None), (None, None)], "options": {"ftol": 0, "gtol": 1e-12}}
    return minimize(loss, [1.0, 0.0], jac=True, **settings).x / [scale, 1]


def chances(decisions: Floats, sigmoids: Floats) -> Floats:
    """Of the positive side of each problem."""
    return expit(decisions * sigmoids[:, 0] + sigmoids[:, 1]).clip(_NEVER_SURE, 1 - _NEVER_SURE)


def coupled(pairwise: Floats, count: int) -> Floats:
    """The p that sums to 1 and minimises Σ (r_ji p_i − r_ij p_j)², where r_ij is i's chance."""
    r = np.zeros((len(pairwise), count, count))
    firsts, seconds = np.triu_indices(count, 1)
    r[:, firsts, seconds], r[:, seconds, firsts] = pairwise, 1 - pairwise
    # Adding 1 to each entry of the quadratic form changes nothing where p sums to 1.
    form = 1 - r * r.swapaxes(1, 2)
    form[:, range(count), range(count)] += (r**2).sum(axis=1)
    p = np.linalg.solve(form, np.ones((len(r), count, 1)))[..., 0].clip(_NEVER_SURE)
    return p / p.sum(axis=1, keepdims=True)


def favouring(winners: Indices, p: Floats) -> Floats:
    """A near tie goes to the winner of the vote: it shares evenly with the classes above it."""
    own = np.take_along_axis(p, winners[:, None], axis=1)
    pool = (p >= own) & (p.max(axis=1, keepdims=True) < own + _NEAR_TIE)
    sizes = pool.sum(axis=1, keepdims=True)
    p = np.where(pool, (p * pool).sum(axis=1, keepdims=True) / np.maximum(sizes, 1), p)
    p[range(len(p)), winners] *= 1 + 1e-14 * (sizes[:, 0] > 1)
    return p
