"""What a careful scikit-learn user would fit to a table with gaps."""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegressionCV
from sklearn.naive_bayes import CategoricalNB
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder

import bayes_mnar as bm
from bayes_mnar.data.reports import Reports

#: From training rows and encoded test rows to ``[test row, class]`` probabilities.
type Baseline = Callable[[bm.Dataset, Reports], np.ndarray]


def _stacked(train: bm.Dataset, test: Reports) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Level codes (−1 is silence) and numbers of the training rows then the test rows, and y."""
    rows = train.reports.take(train.row_cells())
    codes = np.vstack([part.codes(train.schema) for part in (rows, test)])
    return codes, np.vstack([rows.numbers, test.numbers]), train.y[train.row_cells()]


def _logistic(silence: str) -> Baseline:
    def predict(train: bm.Dataset, test: Reports) -> np.ndarray:
        codes, numbers, y = _stacked(train, test)
        n, n_items = len(y), len(train.schema.booleans)
        if silence == "no":
            codes[:, :n_items] = codes[:, :n_items] == 1
        if silence == "mode":
            modes = [np.bincount(x[x >= 0], minlength=1).argmax() for x in codes[:n].T]
            codes = np.where(codes < 0, np.array(modes, int), codes)
        z = (numbers - np.nanmean(numbers[:n], axis=0)) / (np.nanstd(numbers[:n], axis=0) + 1e-12)
        blocks = [np.nan_to_num(z), *([np.isnan(z)] if silence == "level" else [])]
        if codes.size:
            encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
            blocks.append(encoder.fit(codes[:n]).transform(codes))
        x = np.hstack(blocks)
        with warnings.catch_warnings(action="ignore"):
            model = LogisticRegressionCV(scoring="neg_log_loss", max_iter=300).fit(x[:n], y)
        return model.predict_proba(x[n:])

    return predict


def _boosting(train: bm.Dataset, test: Reports) -> np.ndarray:
    codes, numbers, y = _stacked(train, test)
    x = np.hstack([np.where(codes < 0, np.nan, codes), numbers])
    kinds = np.array([column.kind == "categorical" for column in train.schema.columns])
    used = ~np.isnan(x[: len(y)]).all(axis=0)
    model = HistGradientBoostingClassifier(categorical_features=kinds[used], random_state=0)
    return model.fit(x[: len(y), used], y).predict_proba(x[len(y) :, used])


def _naive_bayes(train: bm.Dataset, test: Reports) -> np.ndarray:
    codes, numbers, y = _stacked(train, test)
    if numbers.size:
        filled = np.where(np.isnan(numbers), np.nanmedian(numbers[: len(y)], axis=0), numbers)
        with warnings.catch_warnings(action="ignore"):
            bins = KBinsDiscretizer(encode="ordinal").fit(filled[: len(y)]).transform(filled)
        codes = np.hstack([codes, np.where(np.isnan(numbers), -1, bins).astype(int)])
    model = CategoricalNB(min_categories=codes.max(axis=0) + 2).fit(codes[: len(y)] + 1, y)
    return model.predict_proba(codes[len(y) :] + 1)


BASELINES: dict[str, Baseline] = {
    "logistic": _logistic("level"),
    "logistic_mode": _logistic("mode"),
    "logistic_no": _logistic("no"),
    "boosting": _boosting,
    "categorical_nb": _naive_bayes,
}
