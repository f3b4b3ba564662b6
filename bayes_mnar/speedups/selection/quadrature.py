"""P(outcome | reports) in a two-class logistic network, in time polynomial in the silent columns.

The log odds z are a sum of independent terms, so E[exp(itz)] is a product over columns, and

    E[sigmoid(z)] = 1/2 + ∫₀^∞ Im E[exp(itz)] / sinh(πt) dt.

A row costs the all-silent product and one correction per report. A number's factor can be too near
zero to divide by, so it is not in that product, and is the correction of the rows that lack it.

The integral is accurate in absolute terms only. For a small probability, sigmoid(z) = exp(z)
sigmoid(−z) turns it into E[exp(z)], which is exact, times the same integral for the other class
under tilted λ.

Arguments are as in `sums`.
"""

import numpy as np

from ...numerics.jit import inlined, kernel
from ...numerics.vector import exp, log
from .sums import MAX_COMPLETIONS, Rows, logistic_rows

#: Up to this many completions, listing them is the faster way.
FEW = 128
#: The midpoint rule with step h errs by E[exp(|z| − 2π/h)], and stopping at T by exp(−πT). Both
#: are held to exp(−_MARGIN), about 1e-14, which leaves ten digits of anything above _PRECISE.
_MARGIN, _PRECISE = 32.0, 1e-4
#: Log odds beyond this are out of a float's range anyway.
_MAX_REACH = 700.0


@kernel
def _log_moments(
    power: float, w: np.ndarray, lam: np.ndarray, offset: np.ndarray, rows: Rows, which: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """log E[exp(power · z)] for each row, and λ tilted by exp(power · w)."""
    tilted, gain, all_silent = np.empty(len(lam)), np.empty(len(lam)), power * w[-1]
    for j in range(len(rows.bounds) - 1):
        levels, total = range(rows.bounds[j], rows.bounds[j + 1]), 0.0
        for level in levels:
            tilted[level] = lam[level] * exp(power * w[level])
            total += tilted[level]
        log_total = log(total)
        for level in levels:
            tilted[level] /= total
            gain[level] = power * w[level] - log_total
        if rows.numeric[j]:
            gain[levels.start] = log_total
        else:
            all_silent += log_total
    moments = np.full(len(which), all_silent)
    for k, row in enumerate(which):
        moments[k] += power * offset[row]
        for at in range(rows.said_start[row], rows.said_start[row + 1]):
            moments[k] += gain[rows.said[at]]
    return moments, tilted


@inlined
def _turn(angle: float, phases: np.ndarray) -> None:
    """Write exp(i · angle · (n − 1/2)) from n = 1 on."""
    phase = np.exp(0.5j * angle)
    turn = phase * phase
    for n in range(1, len(phases)):
        phases[n] = phase
        phase *= turn


@kernel
def _factors(w: np.ndarray, lam: np.ndarray, rows: Rows, step: float) -> np.ndarray:
    """At t = 0, h/2, 3h/2, ...: each level's correction, then each class's all-silent terms."""
    n_nodes, n_levels, bounds = 2 + int(_MARGIN / np.pi / step), len(lam), rows.bounds
    factors = np.ones((n_levels + 2, n_nodes), np.complex128)
    for level in range(n_levels + 1):  # The last weight is the bias, which starts `all_silent`.
        if w[level] != 0:
            _turn(step * w[level], factors[level])
    all_silent, column = factors[n_levels], np.empty(n_nodes, np.complex128)
    for j in range(len(bounds) - 1):
        column[:] = 0
        for level in range(bounds[j], bounds[j + 1]):
            for n in range(n_nodes):
                column[n] += lam[level] * factors[level, n]
        own = factors[bounds[j]] if rows.numeric[j] else all_silent
        for n in range(n_nodes):
            own[n] *= column[n]
            column[n] = column[n].conjugate() * (1 / (column[n].real ** 2 + column[n].imag ** 2))
        for level in range(bounds[j] + rows.numeric[j], bounds[j + 1]):
            for n in range(n_nodes):
                factors[level, n] *= column[n]
    all_silent[0] = factors[n_levels + 1, 0] = 0.5
    for n in range(1, n_nodes):
        growth = exp(np.pi * step * (n - 0.5))
        all_silent[n] *= 2j * step / (growth - 1 / growth)
        factors[n_levels + 1, n] = -all_silent[n]
    return factors


@kernel
def _integrate(
    tilt: int,
    chosen: np.ndarray,
    w: np.ndarray,
    lam: np.ndarray,
    offset: np.ndarray,
    rows: Rows,
    which: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    log_p: np.ndarray,
    gradients: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Fill in ``log_p[chosen]``, but for imprecise results of rows that can be enumerated."""
    if not len(chosen):
        return
    scales, tilted = _log_moments(1.0 * tilt, w, lam, offset, rows, which[chosen])
    reach = 0.0
    for power in (-1.0, 1.0):
        reach = max(reach, _log_moments(power, w, tilted, offset, rows, which[chosen])[0].max())
    step = 2 * np.pi / (_MARGIN + (reach if reach < _MAX_REACH else _MAX_REACH))
    factors = _factors(w, tilted, rows, step)
    n_levels, n_nodes = len(lam), factors.shape[1]
    # Real and imaginary parts apart, so that the loops over nodes vectorise.
    real, imag = factors.real.copy(), factors.imag.copy()
    sum_real, sum_imag = np.zeros((n_levels + 1, n_nodes)), np.zeros((n_levels + 1, n_nodes))
    re, im, phases = np.empty(n_nodes), np.empty(n_nodes), np.ones(n_nodes, np.complex128)
    d_w, d_lam, d_offset = gradients
    for i, k in enumerate(chosen):
        row, start = which[k], n_levels + (1 - y[k] if tilt else y[k])
        reports = range(rows.said_start[row], rows.said_start[row + 1])
        for n in range(n_nodes):
            re[n], im[n] = real[start, n], imag[start, n]
        if offset[row] != 0:
            _turn(step * offset[row], phases)
            for n in range(n_nodes):
                a, b = phases[n].real, phases[n].imag
                re[n], im[n] = re[n] * a - im[n] * b, re[n] * b + im[n] * a
        for at in reports:
            level = np.uint64(rows.said[at])
            for n in range(n_nodes):
                a, b = real[level, n], imag[level, n]
                re[n], im[n] = re[n] * a - im[n] * b, re[n] * b + im[n] * a
        p = re.sum()
        if p < _PRECISE and rows.completions[row]:
            continue
        log_p[k] = scales[i] + log(max(p, exp(-_MARGIN)))
        if len(counts) and p > exp(-_MARGIN):
            scale = counts[k] / p
            if rows.numeric[-1]:
                slope = tilt * p
                for n in range(1, n_nodes):
                    slope -= (n - 0.5) * step * im[n]
                d_offset[row] += scale * slope
            for at in range(reports.start, reports.stop + 1):
                level = np.uint64(rows.said[at] if at < reports.stop else n_levels)
                for n in range(n_nodes):
                    sum_real[level, n] += scale * re[n]
                    sum_imag[level, n] += scale * im[n]
    if len(counts):
        _add_gradient(tilt, step, tilted, rows, factors, sum_real, sum_imag, d_w, d_lam)


@kernel
def _add_gradient(
    tilt: int,
    step: float,
    lam: np.ndarray,
    rows: Rows,
    factors: np.ndarray,
    sum_real: np.ndarray,
    sum_imag: np.ndarray,
    d_w: np.ndarray,
    d_lam: np.ndarray,
) -> None:
    """The sums hold the terms of the rows that report each level, and lastly those of all rows."""
    n_nodes, bounds = factors.shape[1], rows.bounds
    t, silent = np.empty(n_nodes), np.empty(n_nodes, np.complex128)
    for n in range(n_nodes):
        t[n] = max(n - 0.5, 0.0) * step
        d_w[-1] += tilt * sum_real[-1, n] - t[n] * sum_imag[-1, n]
    for j in range(len(bounds) - 1):
        levels = range(bounds[j] + rows.numeric[j], bounds[j + 1])
        among = bounds[j] if rows.numeric[j] else -1
        for n in range(n_nodes):
            silent[n] = complex(sum_real[among, n], sum_imag[among, n])
        for level in levels:
            for n in range(n_nodes):
                silent[n] -= complex(sum_real[level, n], sum_imag[level, n])
        for level in levels:
            filled, slope = 0.0, 0.0
            for n in range(n_nodes):
                term = lam[level] * (silent[n] * factors[level, n])
                filled += term.real
                slope += tilt * sum_real[level, n] - t[n] * (term.imag + sum_imag[level, n])
            d_lam[level] += filled
            d_w[level] += slope + tilt * filled


@kernel
def two_class_rows(
    w: np.ndarray,
    lam: np.ndarray,
    offset: np.ndarray,
    rows: Rows,
    which: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """log P and its gradients, taking each row the cheapest way that is accurate."""
    log_p, d = (
        np.full(len(y), np.nan),
        (np.zeros(len(w)), np.zeros(len(lam)), np.zeros(len(offset))),
    )
    if logistic_rows(w, lam, offset, rows, which, y, counts, log_p, d, np.int64(FEW)):
        plain = np.isnan(log_p)
        for sign in (-1, 1):
            chosen = np.flatnonzero(plain & (y == (sign > 0)))
            bound = _log_moments(1.0 * sign, w, lam, offset, rows, which[chosen])[0]
            chosen = chosen[bound < np.log(10 * _PRECISE)]
            _integrate(sign, chosen, w, lam, offset, rows, which, y, counts, log_p, d)
            plain[chosen] = False
        chosen = np.flatnonzero(plain)
        _integrate(np.int64(0), chosen, w, lam, offset, rows, which, y, counts, log_p, d)
        logistic_rows(w, lam, offset, rows, which, y, counts, log_p, d, np.int64(MAX_COMPLETIONS))
    return log_p, d[0], d[1], d[2]
