"""What the support vector machines share: solving, reporting how that went, and deciding."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .. import _checks
from .._errors import KernelOverflowError, NotSeparableError
from .._typing import Floats
from ._dual import Ending, Problem, Solution, solve
from ._machine import KernelMachine


class SupportVectorMachine(KernelMachine):
    C: float
    tol: float
    max_iter: int | None

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "dual_coef_")

    def _check_parameters(self) -> None:
        _checks.real("C", self.C, above=0, allow_infinity=True)
        _checks.real("tol", self.tol, above=0)
        if self.max_iter is not None:
            _checks.positive_integer("max_iter", self.max_iter)

    def _solve(self, problems: Sequence[Problem]) -> list[Solution]:
        solutions = self._workers().map(
            lambda problem, stop: solve(problem, self.tol, self.max_iter, stop),
            problems,
            [problem.cost for problem in problems],
            "Solving",
        )
        self._report(solutions)
        self.n_iter_ = np.array([solution.steps for solution in solutions])
        self.margin_ = np.array([solution.margin for solution in solutions])
        self.dual_objective_ = np.array([solution.objective for solution in solutions])
        self.kkt_violation_ = np.array([solution.violation for solution in solutions])
        self.intercept_ = np.array([solution.bias for solution in solutions])
        return solutions

    def _report(self, solutions: Sequence[Solution]) -> None:
        endings = {solution.ending for solution in solutions}
        worst = max(solution.violation for solution in solutions)
        # A violation of 2 or more means that some training item is on the wrong side.
        gave_up = Ending.OUT_OF_STEPS in endings and self.max_iter is None and worst >= 2
        if np.isinf(self.C) and (Ending.OUT_OF_PRECISION in endings or gave_up):
            raise NotSeparableError(
                "under this kernel no hard margin fits the data, or it is too narrow to compute; "
                "use a finite C, such as 1"
            )
        if not np.isfinite([solution.bias for solution in solutions]).all():
            raise KernelOverflowError("the kernel values are too large; use normalize=True")
        if Ending.OUT_OF_PRECISION in endings:
            warnings.warn(
                f"the solver stopped early: the kernel values are too large for C={self.C:g} to "
                "be solved in float64; use normalize=True or a smaller C",
                ConvergenceWarning,
                stacklevel=5,
            )
        elif Ending.OUT_OF_STEPS in endings:
            warnings.warn(
                f"the solver reached its iteration cap with a violation of {worst:.3g}, above "
                f"tol={self.tol:g}; raise max_iter, lower C, or use normalize=True",
                ConvergenceWarning,
                stacklevel=5,
            )


def require_finite(decisions: Floats) -> Floats:
    if not np.isfinite(decisions).all():
        raise KernelOverflowError("a decision value is beyond float64; use normalize=True")
    return decisions


def sample_weights(sample_weight: Any, count: int) -> Floats:
    weights = np.asarray(1.0 if sample_weight is None else sample_weight, np.float64)
    if weights.shape not in ((), (count,)):
        raise ValueError(
            f"sample_weight must hold one number for each of the {count} items, "
            f"but has shape {weights.shape}"
        )
    if not ((weights >= 0) & (weights < np.inf)).all():
        raise ValueError("sample_weight must be finite and not negative")
    if not weights.any():
        raise ValueError("sample_weight is zero for every item")
    return np.broadcast_to(weights, count)
