"""Solves one SVM dual, as stated in ``_native/solver.pyx``, in rounds of native steps.

Between rounds, coefficients that sit firmly at a bound are set aside, so that the next round
works on short rows. Convergence is judged on all of them, always.
"""

import math
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from .. import _native
from .._typing import Floats, Indices

_CACHE_BYTES = 2**27
_SHRINK_BELOW = 0.8  # the share of active coefficients at which gathering shorter rows pays
# Steps that go past the minimum along their line zigzag less: slow problems need half as many.
# The first round takes exact steps, which solve easy problems outright.
_OVERSHOOT = 1.6
_EPSILON = float(np.finfo(float).eps)
_MOST_NOISE = 0.01  # rounding error in the residuals, relative to the targets


class Ending(Enum):
    CONVERGED = auto()
    OUT_OF_STEPS = auto()
    OUT_OF_PRECISION = auto()  # the coefficients grew until rounding drowned the residuals


@dataclass(frozen=True)
class Problem:
    """Over the items ``index`` of ``gram``."""

    gram: Floats
    index: Indices
    targets: Floats
    lower: Floats
    upper: Floats
    epsilon: float = 0.0

    @property
    def cost(self) -> float:
        """A guess, in ns, that is never so low that a solve goes without Ctrl-C."""
        return 1e6 + 2.0 * len(self.index) ** 2


@dataclass(frozen=True)
class Solution:
    coefficients: Floats
    bias: float
    squared_norm: float  # of w
    objective: float  # of the dual as a maximisation
    violation: float
    steps: int
    ending: Ending

    @property
    def margin(self) -> float:
        return 2 / math.sqrt(self.squared_norm) if self.squared_norm > 0 else math.inf


def solve(problem: Problem, tolerance: float, most_steps: int | None, stop: bytearray) -> Solution:
    with np.errstate(over="ignore", invalid="ignore"):  # reported as OUT_OF_PRECISION
        return _Solver(problem, stop).run(
            tolerance, most_steps or max(10_000_000, 100 * len(problem.index))
        )


class _Solver:
    def __init__(self, problem: Problem, stop: bytearray) -> None:
        self.problem, self.stop = problem, stop
        self.native = _native.solver
        self.rows = self.native.Rows(problem.gram, problem.index, _CACHE_BYTES)
        self.diagonal = problem.gram.diagonal()[problem.index]
        self.coefficients = np.zeros(len(problem.index))
        # The bias absorbs a constant, and large targets would round the residuals coarsely.
        self.centre = (problem.targets.min() + problem.targets.max()) / 2
        self.targets = problem.targets - self.centre
        self.residuals = self.targets.copy()
        self.steps = 0

    def run(self, tolerance: float, most_steps: int) -> Solution:
        size = len(self.coefficients)
        ending, objective = None, 0.0
        while True:
            gains, costs = self._slopes()
            highest, lowest = gains.max(), costs.min()
            if ending is None and highest - lowest <= tolerance:
                ending = Ending.CONVERGED
            elif ending is None and (self.steps >= most_steps or self.stop[0]):
                ending = Ending.OUT_OF_STEPS
            if ending is not None:
                return self._solution(highest, lowest, ending)

            # Only a coefficient that is part of some violating pair can move next.
            active = np.flatnonzero((gains >= lowest) | (costs <= highest))
            steps_left = most_steps - self.steps
            if len(active) > _SHRINK_BELOW * size or size < 200:
                steps = max(1000, size // 4, self.steps // 4)
                sound = self._optimise_all(tolerance, min(steps, steps_left))
            else:
                steps = max(4 * len(active), self.steps // 2)
                sound = self._optimise_part(active, tolerance, min(steps, steps_left))
            sound = sound and self._stretch()
            objective, previous = self._objective(), objective
            if not sound or self._is_drowned(stalled=objective <= previous * (1 + 1e-13)):
                ending = Ending.OUT_OF_PRECISION

    def _slopes(self) -> Floats:
        """What raising each coefficient gains, and what lowering it costs."""
        problem = self.problem
        return self.residuals + self.native.offsets(
            self.coefficients, problem.lower, problem.upper, problem.epsilon
        )

    def _optimise_all(self, tolerance: float, most_steps: int) -> bool:
        return self._optimise(
            self.rows, slice(None), self.coefficients, self.residuals, tolerance, most_steps
        )

    def _optimise_part(self, active: Indices, tolerance: float, most_steps: int) -> bool:
        rows = self.native.Rows(self.problem.gram, self.problem.index[active], _CACHE_BYTES)
        coefficients, residuals = self.coefficients[active], self.residuals[active]
        sound = self._optimise(rows, active, coefficients, residuals, tolerance, most_steps)
        changes = coefficients - self.coefficients[active]
        moved = np.flatnonzero(changes)
        self.rows.subtract(active[moved], changes[moved], self.residuals, self.stop)
        self.coefficients[active], self.residuals[active] = coefficients, residuals
        return sound

    def _optimise(
        self,
        rows: "_native.solver.Rows",
        part: slice | Indices,
        coefficients: Floats,
        residuals: Floats,
        tolerance: float,
        most_steps: int,
    ) -> bool:
        problem = self.problem
        steps, unbounded = self.native.optimise(
            rows,
            self.diagonal[part],
            problem.lower[part],
            problem.upper[part],
            problem.epsilon,
            coefficients,
            residuals,
            tolerance,
            _OVERSHOOT if self.steps else 1.0,
            most_steps,
            self.stop,
        )
        self.steps += max(1, steps)
        return not unbounded

    def _stretch(self) -> bool:
        """Scale all coefficients up at once, if that pays. False if it pays without end.

        Where the classes overlap and the bounds are far away, single steps grow the coefficients
        linearly. This grows them geometrically, so a hopeless hard margin is soon found out.
        """
        reward, squared_norm = self._terms()
        if reward <= 2 * squared_norm or reward <= 0:
            return True
        used = np.flatnonzero(self.coefficients)
        coefficients = self.coefficients[used]
        bounds = np.where(coefficients > 0, self.problem.upper[used], self.problem.lower[used])
        best = reward / squared_norm if squared_norm > 0 else math.inf
        factor = min(best, (bounds / coefficients).min() / 2)
        if factor == math.inf:
            return False
        if factor > 1:
            factor = min(factor, 1e3)
            self.coefficients *= factor
            self.residuals += (factor - 1) * (self.residuals - self.targets)
        return True

    def _is_drowned(self, stalled: bool) -> bool:
        """Whether rounding error in the residuals has become as large as what they measure."""
        sizes, roots = abs(self.coefficients), np.sqrt(abs(self.diagonal))
        noise = _EPSILON * (sizes * roots**2).sum()
        if stalled:  # a violation that no step mends may be the noise of the very largest items
            gains, costs = self._slopes()
            worst_noise = _EPSILON * roots.max() * (sizes * roots).sum()
            noise = max(noise, min(worst_noise, gains.max() - costs.min()))
        limit = _MOST_NOISE * abs(self.targets).max()
        return not (noise <= limit and np.isfinite(self.residuals).all())

    def _objective(self) -> float:
        reward, squared_norm = self._terms()
        return reward - squared_norm / 2

    def _terms(self) -> tuple[float, float]:
        """The objective's linear part, and ‖w‖²."""
        b, targets = self.coefficients, self.targets
        reward = (b * targets).sum() - self.problem.epsilon * abs(b).sum()
        return float(reward), float((b * (targets - self.residuals)).sum())

    def _solution(self, highest: float, lowest: float, ending: Ending) -> Solution:
        b, problem = self.coefficients, self.problem
        on_margin = (b != 0) & (problem.lower < b) & (b < problem.upper)
        if on_margin.any():
            bias = (self.residuals - problem.epsilon * np.sign(b))[on_margin].mean()
        else:
            bias = (highest + lowest) / 2
        return Solution(
            coefficients=b,
            bias=float(bias + self.centre),
            squared_norm=self._terms()[1],
            objective=self._objective(),
            violation=max(0.0, float(highest - lowest)),
            steps=self.steps,
            ending=ending,
        )
