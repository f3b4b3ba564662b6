"""The models of this package as one scikit-learn classifier."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    validate_data,
)

from ..adaptation.adapted import Adapted
from ..adaptation.forms import names_in
from ..builders.specification import Specification
from ..comparison.compare import compare
from ..comparison.stacked import Comparison
from ..data.values import spell
from ..inference import registry
from ..inference.fitting import fit, fit_all
from ..inference.trained import Trained
from ..io.choices import Choices
from ..io.dataset import Dataset
from ..io.encoding import Unseen
from ..io.reading import learn_apart
from ..io.tables import as_table
from ..numerics.chains import Settings
from .masks import unmasked


class MNARClassifier(ClassifierMixin, BaseEstimator):
    """A Bayesian classifier for which a missing value is evidence.

    ``X`` is a frame or an array of numbers, text and NaN. Do not impute or one-hot encode it
    first: its columns are read as `Dataset` reads them.

    Parameters
    ----------
    model : str, Builder or list
        A model's name or builder. "stack" fits every model that suits the data and stacks them by
        leave-one-out cross-validation; a list stacks those in it. `set_params` reaches a model's
        settings, as in ``model__sign``.
    missing, literal, kinds, person, site
        As for `Dataset`. The columns of an array are named by their positions.
    unseen : {"error", "unreported"}
        What to make of a level that training did not have.
    draws, chains, tune, target_accept, cores
        As for `bayes_mnar.fit`.
    random_state : int, RandomState or None
    pickle_rows : bool
        Whether a pickle or a copy holds the training rows. Without them it still predicts, but
        cannot refit or make a report.

    Attributes
    ----------
    classes_ : numpy.ndarray
    result_ : Fit, BaselineFit, Comparison or Adapted
        For intervals, summaries, diagnostics and reports.

    Examples
    --------
    >>> import bayes_mnar as bm
    >>> X = bm.datasets.house_votes()
    >>> y = X.pop("party")
    >>> bm.MNARClassifier("naive_bayes", random_state=0).fit(X, y).predict(X[:1]).item()
    'republican'
    """

    result_: Trained | Comparison | Adapted

    def __init__(
        self,
        model: Any = registry.DEFAULT,
        *,
        missing: Any = None,
        literal: Any = None,
        kinds: Any = None,
        person: Any = None,
        site: Any = None,
        unseen: Unseen = "error",
        draws: int = Settings.draws,
        chains: int = Settings.chains,
        tune: int | None = None,
        target_accept: float | None = None,
        cores: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        pickle_rows: bool = False,
    ) -> None:
        self.model = model
        self.missing = missing
        self.literal = literal
        self.kinds = kinds
        self.person = person
        self.site = site
        self.unseen = unseen
        self.draws = draws
        self.chains = chains
        self.tune = tune
        self.target_accept = target_accept
        self.cores = cores
        self.random_state = random_state
        self.pickle_rows = pickle_rows

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters, and if `deep` a builder's settings too."""
        params = super().get_params(deep)
        if deep and isinstance(self.model, Specification):
            params |= {f"model__{name}": value for name, value in self.model}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Builders are frozen, so ``model__sign`` and the like make a new one."""
        nested = [name for name in params if name.startswith("model__")]
        if nested:
            builder = registry.resolve(params.get("model", self.model))
            changes = {name.removeprefix("model__"): params.pop(name) for name in nested}
            params["model"] = type(builder)(**dict(builder) | changes)
        return super().set_params(**params)

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Draw from the posterior."""
        # If this fails, the old model must not answer under the new classes.
        self.__dict__.pop("result_", None)
        data = self._dataset(X, y)
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        names = ("draws", "chains", "tune", "target_accept", "cores")
        options = {name: getattr(self, name) for name in names}
        options |= {"random_seed": int(seed), "progressbar": False}
        if self.model == "stack" or isinstance(self.model, list | tuple | dict):
            models = None if self.model == "stack" else self.model
            self.result_ = compare(fit_all(data, models, **options), progressbar=False)
        else:
            self.result_ = fit(data, self.model, **options)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The posterior predictive probabilities, [row, class] in the order of `classes_`."""
        check_is_fitted(self)
        return self.result_.predict_proba(self._cases(X), unseen=self.unseen).to_numpy(copy=True)

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class of each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def adapt(
        self,
        X: Any = None,
        *,
        not_asked: Any = None,
        always_asked: Any = None,
        reporting: Any = None,
        prevalence: bool = True,
    ) -> Self:
        """Return a fitted copy for cases that are reported differently, as `Fit.adapt` does.

        A frame may then lack the columns ``not_asked``. An array keeps them, and they are ignored.
        """
        check_is_fitted(self)
        if not self.result_.has_rows:
            raise ValueError(
                "Adapting needs the training rows, which a pickle or a copy leaves out. Fit again, "
                "or set pickle_rows=True before pickling."
            )
        adapted = type(self)()
        adapted.__dict__ = self.__dict__.copy()
        adapted.result_ = self.result_.adapt(
            None if X is None else self._cases(X, not_asked),
            not_asked=not_asked,
            always_asked=always_asked,
            reporting=reporting,
            prevalence=prevalence,
            unseen=self.unseen,
            progressbar=False,
        )
        return adapted

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "result_" in state and not self.pickle_rows:
            state["result_"] = self.result_.without_rows()
        return state

    def __sklearn_is_fitted__(self) -> bool:
        return "result_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _cases(self, X: Any, not_asked: Any = None) -> pd.DataFrame:
        result = self.result_
        spared = result.not_asked if isinstance(result, Adapted) else ()
        schema = (result.original if isinstance(result, Adapted) else result).schema
        spared += names_in(schema, not_asked, "not_asked")
        if spared and isinstance(X, pd.DataFrame):
            rest = [name for name in self._names if name in X or spell(name) not in spared]
            X = X.reindex(columns=self._names) if rest == X.columns.tolist() else X
        return self._frame(X, reset=False).set_axis(self._names, axis="columns")

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame) or hasattr(X, "to_pandas"):
            validate_data(self, X, reset=reset, skip_check_array=True)
            return as_table(X).frame
        # NumPy would turn the numbers in a list of mixed rows into text.
        X = np.array(X, dtype=object) if isinstance(X, list) else unmasked(X)
        return pd.DataFrame(
            validate_data(self, X, reset=reset, dtype=None, ensure_all_finite="allow-nan")
        )

    def _dataset(self, X: Any, y: Any) -> Dataset:
        outcome = spell(getattr(y, "name", None)) or "y"
        if np.ma.is_masked(y):
            raise ValueError("y has masked labels. Leave those rows out.")
        y = validate_data(self, y=y)
        check_classification_targets(y)
        frame = self._frame(X, reset=True)
        check_consistent_length(frame, y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self._names = frame.columns
        while outcome in map(spell, frame.columns):
            outcome += "_"
        # To scikit-learn every label is a class, even "NA" or a code listed in `missing`.
        choices = Choices.of(
            None, self.missing, self.kinds, self.literal, None, self.person, self.site
        )
        return Dataset(
            learn_apart(as_table(frame), outcome, self.classes_.tolist(), codes, choices)
        )
