"""Solves a dual whose matrix is computed on demand.

Each round takes the items that violate optimality most, as many as have room for their own square
of the matrix, and solves for their coefficients with the rest held still. The rows of those that
moved are then computed in tiles, used to update the other residuals, and dropped.

Items that sit firmly at a bound are put to sleep: their residuals go stale, and are brought up to
date in one pass when the others have converged. Convergence is judged on all items, always.
"""

import math
from dataclasses import replace

import numpy as np

from .._typing import Floats, Indices
from ..gram._on_demand import OnDemandGram
from ._dual import Ending, Problem, Solver

_ROUND_TOLERANCE = 0.01  # of the violation before the round
_PLAIN_SWEEPS = 4  # through all the items, before a round keeps part of the last one
_SLACK = 0.2  # of the violation: how firmly an item must sit at its bound to sleep


class WorkingSetSolver(Solver):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem, bytearray(1))
        assert isinstance(problem.gram, OnDemandGram)
        self.gram = problem.gram
        # Shuffled, so that ties go to a fair sample even if the items are sorted by class.
        self.everyone = np.random.RandomState(0).permutation(len(problem.index))
        self.awake = self.everyone
        self.movers = self.everyone[:0]  # of the last round, and not at a bound; furthest first
        self.asleep: list[tuple[Indices, Floats]] = []  # each with the coefficients of that time

    def _usual_cap(self) -> int:
        """Steps within a square are cheaper, and a hard problem needs more of them."""
        return super()._usual_cap() * min(math.ceil(len(self.everyone) / self.gram.capacity), 5)

    def _run(self, tolerance: float, most_steps: int) -> Ending:
        rounds = 0
        while self.steps < most_steps:
            gains, costs = (side[self.awake] for side in self._gains_and_costs())
            violation = gains.max() - costs.min()
            if not violation > tolerance:
                if not self.asleep:
                    return Ending.CONVERGED
                self._wake()
                continue
            # Optimal means: no gain above the bias, and no cost below it.
            bias = np.clip(self.survey.bias, costs.min(), gains.max())
            excess = np.maximum(gains - bias, bias - costs)
            excess[[gains.argmax(), costs.argmin()]] = np.inf
            rounds += 1
            if rounds > _PLAIN_SWEEPS * len(self.everyone) / self.gram.capacity:
                # Two sets of near copies can undo each other's steps for ever, unless they meet.
                excess[np.isin(self.awake, self.movers[: self.gram.capacity // 2 - 1])] = np.inf
            working = self.awake[np.argsort(-excess, kind="stable")[: self.gram.capacity]]
            self._put_to_sleep(excess < -_SLACK * violation)

            previous = self.survey.objective
            goal = tolerance if len(working) >= len(self.awake) else _ROUND_TOLERANCE * violation
            ending = self._round(
                working[np.isin(working, self.awake)], max(goal, tolerance / 2), most_steps
            )
            if self._stretch_factor() > 1:
                self._wake()
            stale = bool(self.asleep)
            if ending is Ending.OUT_OF_PRECISION or not (stale or self._stretch()):
                return Ending.OUT_OF_PRECISION
            if self._is_drowned(-np.inf if stale else previous):
                return Ending.OUT_OF_PRECISION
        self._wake()
        return Ending.CONVERGED if self.survey.violation <= tolerance else Ending.OUT_OF_STEPS

    def _round(self, working: Indices, tolerance: float, most_steps: int) -> Ending:
        problem = self.problem
        order, square = self.gram.square(problem.index[working])
        working = working[order]
        before, residuals = self.coefficients[working], self.residuals[working]
        part = replace(
            problem,
            gram=square,
            index=np.arange(len(working)),
            diagonal=problem.diagonal[working],
            targets=residuals + square @ before,  # the others' share of the decision is constant
            lower=problem.lower[working],
            upper=problem.upper[working],
            cache_bytes=min(problem.cache_bytes, int(self.gram.cache_bytes / 10)),
        )
        steps = min(most_steps - self.steps, 200 * len(working) + 1000)

        def solve(part: Problem, stop: bytearray) -> tuple[Solver, Ending]:
            solver = Solver(part, stop)
            solver.resume(before, residuals, self.most_noise, whole=not self.coefficients.any())
            return solver, solver.run(tolerance, steps)

        [(solver, ending)] = self.gram.workers.map(solve, [part], [part.cost], "Solving")
        self.steps += max(1, solver.steps)
        self.coefficients[working], self.residuals[working] = solver.coefficients, solver.residuals
        self._subtract(np.setdiff1d(self.awake, working), working, solver.coefficients - before)
        is_free = (part.lower < solver.coefficients) & (solver.coefficients < part.upper)
        moves = abs(solver.coefficients - before)[is_free]
        self.movers = working[is_free][np.argsort(-moves, kind="stable")]
        self._take_survey()
        return ending

    def _put_to_sleep(self, firm: Indices) -> None:
        if firm.sum() > len(firm) / 20:
            self.asleep.append((self.awake[firm], self.coefficients.copy()))
            self.awake = self.awake[~firm]

    def _wake(self) -> None:
        for items, then in self.asleep:
            self._subtract(items, np.arange(len(then)), self.coefficients - then)
        self.awake, self.asleep = self.everyone, []
        self._take_survey()

    def _subtract(self, items: Indices, others: Indices, changes: Floats) -> None:
        index, moved = self.problem.index, np.flatnonzero(changes)
        self.residuals[items] -= self.gram.times(index[items], index[others[moved]], changes[moved])
