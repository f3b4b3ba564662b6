from itertools import product

import numpy as np
import pytest
from scipy.special import log_expit, logsumexp, softmax
from scipy.stats import binom

from bayes_mnar.builders.parts.levels import column_sums
from bayes_mnar.builders.parts.masked_numbers import GRID
from bayes_mnar.data.reports import Reports
from bayes_mnar.data.schema import Column, Schema
from bayes_mnar.speedups.selection.quadrature import two_class_rows
from bayes_mnar.speedups.selection.sums import prepare_rows


def schema_of(sizes):
    columns = (
        Column(name=f"x{j}", kind="categorical", levels=tuple("abcd"[:size]))
        for j, size in enumerate(sizes)
    )
    return Schema(outcome="y", classes=(0, 1), columns=tuple(columns))


def random_case(sizes, n_silent, weight_scale, lam_scale, bias, rng):
    schema = schema_of(sizes)
    w = np.append(rng.normal(0, weight_scale, sum(sizes)), bias)
    w[schema.level_starts] = 0
    lam = np.exp(rng.normal(0, lam_scale, sum(sizes)))
    lam /= column_sums(lam, schema.level_sizes)[schema.level_column]
    codes = rng.integers(0, sizes, (len(n_silent), len(sizes)))
    for row, n in zip(codes, n_silent, strict=True):
        row[rng.choice(len(sizes), n, replace=False)] = -1
    return schema, codes, w, lam


def scored(schema, codes, w, lam, counts=()):
    """The kernel's results for both classes of every row."""
    which, y = np.divmod(np.arange(2 * len(codes), dtype=np.int32), 2)
    rows = prepare_rows(Reports.from_codes(schema, codes), schema)
    return two_class_rows(w, lam, np.zeros(len(codes)), rows, which, y, np.array(counts, float))


def enumerated(schema, codes, w, lam):
    for row in codes:
        options = [range(n) if x < 0 else [x] for x, n in zip(row, schema.level_sizes, strict=True)]
        levels = np.array(list(product(*options))) + schema.level_starts
        z, log_weight = w[-1] + w[levels].sum(axis=1), np.log(lam[levels[:, row < 0]]).sum(axis=1)
        yield from (logsumexp(log_weight + log_expit(sign * z)) for sign in (-1, 1))


@pytest.mark.parametrize("sizes", [[2] * 15, [2] * 9 + [3, 1, 4, 3]], ids=["yes/no", "levels"])
@pytest.mark.parametrize("weight_scale", [0.3, 3, 10, 40])
@pytest.mark.parametrize(("lam_scale", "bias"), [(1, 0), (1, 60), (12, 0), (12, -30)])
def test_log_probabilities_equal_enumeration_to_1e_9(sizes, weight_scale, lam_scale, bias):
    rng = np.random.default_rng([int(weight_scale), lam_scale, abs(bias)])
    case = random_case(sizes, [*range(13), 9, 10, 11, 12], weight_scale, lam_scale, bias, rng)
    assert scored(*case)[0] == pytest.approx(list(enumerated(*case)), abs=1e-9, rel=0)


@pytest.mark.parametrize(("weight", "bias"), [(0.5, -7), (0.5, -80), (0.5, 80), (-2, 10)])
def test_two_hundred_silent_predictors_of_equal_weight_sum_like_a_binomial(weight, bias):
    w, lam = np.append(np.tile([0.0, weight], 200), bias), np.tile([0.95, 0.05], 200)
    yes = np.arange(201)
    z, log_weight = bias + weight * yes, binom.logpmf(yes, 200, 0.05)
    expected = [logsumexp(log_weight + log_expit(sign * z)) for sign in (-1, 1)]
    log_p = scored(schema_of([2] * 200), np.full((1, 200), -1), w, lam)[0]
    assert log_p == pytest.approx(expected, abs=1e-9, rel=0)


@pytest.mark.parametrize("bias", [0, 25, -25])
def test_the_gradient_equals_finite_differences(bias):
    rng = np.random.default_rng(abs(bias))
    schema, codes, w, lam = random_case([2] * 14 + [3, 4], [0, 2, 5, 9, 14, 16], 1, 1, bias, rng)
    counts = rng.integers(1, 5, 2 * len(codes))
    _, d_w, d_lam, _ = scored(schema, codes, w, lam, counts)
    for _ in range(3):
        along_w, along_lam = rng.normal(size=len(w)), rng.normal(size=len(lam))
        along_w[schema.level_starts] = 0
        along_lam -= column_sums(lam * along_lam, schema.level_sizes)[schema.level_column]
        up, down = (
            counts @ scored(schema, codes, w + h * along_w, lam * (1 + h * along_lam))[0]
            for h in (1e-5, -1e-5)
        )
        assert d_w @ along_w + d_lam @ along_lam == pytest.approx((up - down) / 2e-5, abs=1e-5)


@pytest.mark.parametrize("bias", [0, 25, -25])
def test_thirty_normal_numbers_sum_like_one_and_have_their_gradient(bias):
    rng, n, size = np.random.default_rng(abs(bias)), 30, 1 + len(GRID)
    columns = tuple(Column(name=f"x{j}", kind="numeric") for j in range(n))
    schema = Schema(outcome="y", classes=(0, 1), columns=columns)
    gaps = np.arange(n) < np.array([0, 1, 2, 5, n])[:, None]
    reports = Reports.from_codes(schema, np.zeros((5, 0), int), np.where(gaps, np.nan, 0))
    rows, pairs = prepare_rows(reports, schema), np.divmod(np.arange(10, dtype=np.int32), 2)
    slopes, offset, counts = rng.uniform(-1, 1, n), rng.normal(0, 2, 5), rng.uniform(1, 5, 10)
    w = np.append(np.outer(slopes, [0, *GRID]), bias)
    lam = np.tile([0, *softmax(-(GRID**2) / 2)], n)
    log_p, d_w, d_lam, d_offset = two_class_rows(w, lam, offset, rows, *pairs, counts)

    u = np.linspace(-15, 15, 601)
    z = (bias + offset)[:, None] + np.sqrt(gaps @ slopes**2)[:, None] * u
    expected = logsumexp(log_expit(np.stack([-z, z], 1)), axis=2, b=softmax(-(u**2) / 2))
    # The grid of a tilted number ends 5.7 standard deviations out.
    assert log_p == pytest.approx(expected.ravel(), abs=1e-7, rel=0)

    along_w = np.append(rng.normal(size=n * size) * (lam > 0), 1)
    along_lam, along_offset = rng.normal(size=n * size), rng.normal(size=5)
    along_lam -= (lam * along_lam).reshape(n, size).sum(axis=1).repeat(size)
    up, down = (
        counts
        @ two_class_rows(
            w + h * along_w,
            lam * (1 + h * along_lam),
            offset + h * along_offset,
            rows,
            *pairs,
            counts,
        )[0]
        for h in (1e-5, -1e-5)
    )
    slope = d_w @ along_w + d_lam @ along_lam + d_offset @ along_offset
    assert slope == pytest.approx((up - down) / 2e-5, abs=1e-5)
