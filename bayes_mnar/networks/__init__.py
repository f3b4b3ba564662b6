"""Ground truths with exact answers, and the algebra of Poole et al. (2020).

Nothing here shares likelihood code with the builders, so each can check the other.
"""

from .algebra import (
    logistic_to_naive_bayes,
    lr_pm_to_naive_bayes,
    naive_bayes_to_logistic,
    naive_bayes_to_lr_pm,
    obeys_theorem_3,
)

__all__ = [
    "logistic_to_naive_bayes",
    "lr_pm_to_naive_bayes",
    "naive_bayes_to_logistic",
    "naive_bayes_to_lr_pm",
    "obeys_theorem_3",
]
