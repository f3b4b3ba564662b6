"""Given the rows' cells, draw every column's weights and effects. The rows cost nothing here."""

import numpy as np

from ...builders.parts.mixture.blocks import (
    BASE,
    CASE,
    CLASS,
    CLASS_OF,
    COMPONENT_OF,
    END,
    SCALE,
    SITE,
    SITE_OF,
    SITE_TILT,
    SITE_VALUE,
    STATED,
    TILT,
    UNSAID,
    VALUE,
    WEIGHT,
    has_stated,
    n_answers,
    shares,
    split,
)
from ...builders.parts.mixture.layout import Layout
from ...builders.parts.mixture.priors import CENTRE, CENTRE_SD, RATE_SD, SHARE_COUNT, SPREAD
from ...builders.parts.mixture.rows import quantile
from ...numerics.jit import borrowed, inlined, kernel, part
from ...numerics.vector import exp
from .answers_step import (
    accepts,
    draw_pseudo_counts,
    draw_stated,
    draw_weights,
    gamma,
    propose_concentration,
)
from .likelihood import (
    AFRESH,
    ANSWERS,
    AS_LEFT,
    NORMALISER,
    OFFSET,
    REPORTING,
    absorb,
    add_absorbed,
    evaluate,
    with_silence,
)
from .proposals import (
    Column,
    centre_scale,
    is_free,
    nudged,
    propose_afresh,
    propose_class,
    propose_rate,
    propose_scale,
    propose_value,
    rescale,
    scale,
)

#: A column with more answers moves this many of them in a sweep.
_ANSWERS_PER_SWEEP = 8
#: The terms with an effect for each member of something, and what that is.
_MEMBERS = (
    (TILT, CLASS_OF),
    (SITE_TILT, SITE_OF),
    (CASE, COMPONENT_OF),
    (CLASS, CLASS_OF),
    (SITE, SITE_OF),
    (SITE_VALUE, SITE_OF),
)
_OF_CLASS, _OF_RATE, _OF_VALUE, _OF_SCALE, _OF_ALL = np.arange(5)
#: The other moves, and their terms. Those that leave the answers' tables stale come last.
_MOVES = (
    *((_OF_SCALE, term) for term in (CASE, CLASS, SITE, SITE_VALUE)),
    (_OF_CLASS, CLASS),
    (_OF_RATE, CASE),
    (_OF_RATE, SITE),
    (_OF_VALUE, VALUE),
    (_OF_SCALE, VALUE),
    (_OF_ALL, VALUE),
    (_OF_SCALE, TILT),
    (_OF_SCALE, SITE_TILT),
)


@part
def copy(source: np.ndarray, target: np.ndarray) -> None:
    """Slice assignment takes seconds to compile."""
    for i in range(len(source)):
        target[i] = source[i]


@inlined
def _move_weights(
    x: np.ndarray, column: Column, live: np.ndarray, belief: np.ndarray, turn: int,
    kept: np.ndarray, rng: np.random.Generator,
) -> None:  # fmt: skip
    """Propose from the reports alone, and accept by how often each component is silent.

    In the second `turn` the base moves too, and in the third the concentration, in a proposal that
    overlooks the tilts. Then all is accepted or refused as one.
    """
    at, cells, counts, rows, _, unit, work, fits, _ = column
    size, n, exact, told = len(counts) - 1, len(live), has_stated(x, at), counts[:-1]
    copy(x[at[BASE] : at[END]], kept[at[BASE] :])
    with_base, overlooks = turn == 1, turn == 2
    is_tilted = with_base or (is_free(unit, at, TILT) and not overlooks)
    if overlooks:
        propose_concentration(x, at, cells, told, live, rng)
    elif exact and not with_base:
        split(x, at, cells, work)
        told = draw_stated(x, at, told, rows, work[3], belief, rng)
    tilted = fits[0, NORMALISER, : len(rows) * is_tilted]
    draw_weights(x, at, cells, told, tilted, live, with_base, rng)
    evaluate(x, at, cells, counts, rows, work, fits[1], AFRESH)
    if turn:
        total = 0.0
        for s in range(len(rows)):
            total += fits[1, REPORTING, s] - fits[0, REPORTING, s]
            total += overlooks * (fits[1, ANSWERS, s] - fits[0, ANSWERS, s])
        if accepts(total, rng):
            for line in range(4):
                copy(fits[1, line], fits[0, line])
        else:
            copy(kept[at[BASE] : at[END]], x[at[BASE] :])
        return
    change = np.zeros(n)
    for s in range(len(rows) * (not exact)):
        change[cells[COMPONENT_OF, s]] += fits[1, REPORTING, s] - fits[0, REPORTING, s]
    for k in range(n):
        change[k] = accepts(change[k], rng)
        for a in range(0 if change[k] else size):
            x[at[WEIGHT] + a * n + k] = kept[at[WEIGHT] + a * n + k]
    for s in range(len(rows)):
        if change[cells[COMPONENT_OF, s]]:
            for line in range(4):
                fits[0, line, s] = fits[1, line, s]


@inlined
def _move_members(
    x: np.ndarray, column: Column, first: int, n: int, by: int, sd: float, answer: int,
    tilting: bool, rng: np.random.Generator,
) -> None:  # fmt: skip
    """Move the `n` effects from `first`, which belong to the cells' component, class or site."""
    at, cells, counts, rows, information, unit, work, fits, _ = column
    room = np.zeros((2, n))
    step, change = room[0], room[1]
    for s in range(len(rows)):
        told, said = rows[s] - counts[-1, s], counts[answer, s]
        own = (said + 0.1) * (told - said + 0.1) / (told + 1)
        step[cells[by, s]] += 1e-9 + (own if tilting else information[s])
    for i in range(n):
        if unit[first + i]:
            if step[i]:
                step[i] = nudged(x[first + i], sd, step[i], rng) - x[first + i]
                x[first + i] += step[i]
            else:
                x[first + i] = sd * rng.standard_normal()
        else:
            step[i] = 0.0
    evaluate(x, at, cells, counts, rows, work, fits[1], tilting)
    for s in range(len(rows)):
        change[cells[by, s]] += fits[1, REPORTING, s] - fits[0, REPORTING, s]
        change[cells[by, s]] += fits[1, ANSWERS, s] - fits[0, ANSWERS, s]
    for i in range(n):
        if step[i] and not accepts(change[i], rng):
            x[first + i] -= step[i]
            step[i] = 0.0
    for s in range(len(rows)):
        if step[cells[by, s]]:
            for line in range(4):
                fits[0, line, s] = fits[1, line, s]


@part
def _try(x: np.ndarray, column: Column, term: int) -> float:
    """The log ratio of a change made to `term`. One of the answers' effects is first sheared."""
    at, cells, counts, rows, information, _, work, fits, absorbed = column
    change = evaluate(x, at, cells, counts, rows, work, fits[1], term in (VALUE, TILT, SITE_TILT))
    if term == VALUE:
        case_sd, class_sd, moved = scale(x, at, CASE), scale(x, at, CLASS), work[4, 3]
        for s in range(len(rows)):
            moved[s] = fits[1, OFFSET, s] - fits[0, OFFSET, s]
        absorb(moved, cells, information, case_sd, class_sd, absorbed, at[CLASS] - at[CASE])
        change = add_absorbed(x, at, absorbed[0], case_sd, class_sd, RATE_SD)
        change += evaluate(x, at, cells, counts, rows, work, fits[1], AS_LEFT)
    for s in range(len(rows)):
        change -= fits[0, REPORTING, s] + fits[0, ANSWERS, s]
    return change


@inlined
def _sweep_column(
    x: np.ndarray, column: Column, centres: np.ndarray, live: np.ndarray, belief: np.ndarray,
    kept: np.ndarray, thorough: bool, rng: np.random.Generator,
) -> None:  # fmt: skip
    """Each heavy function is called in one place, since it is compiled anew for every call."""
    at, cells, counts, rows, _, unit, work, fits, _ = column
    size = len(counts) - 1
    start, n_moved = int(rng.random() * size), min(size - 1, _ANSWERS_PER_SWEEP)
    evaluate(x, at, cells, counts, rows, work, fits[0], AFRESH)
    for turn in range(1 + 2 * thorough if size > 1 else int(has_stated(x, at))):
        _move_weights(x, column, live, belief, turn, kept, rng)
    draw_pseudo_counts(x, at, live, rng)
    if x[at[UNSAID]] >= 0:
        x[at[UNSAID]] = rng.random()

    for term, by in _MEMBERS:
        lines = size if term in (TILT, SITE_TILT, SITE_VALUE) else 1
        n, sd = (at[term + 1] - at[term]) // lines, scale(x, at, term)
        for i in range(min(lines, max(n_moved, 1)) * is_free(unit, at, term)):
            a = (start + i) % lines
            _move_members(x, column, at[term] + a * n, n, by, sd, a, term in (TILT, SITE_TILT), rng)
        if term == SITE_TILT:
            shares(x, at, cells, work)
            for line in range(4):
                copy(fits[0, line], fits[1, line])

    copy(x[at[VALUE] : at[STATED]], kept[at[VALUE] :])
    for i in range(len(_MOVES) * (n_moved + 1) * thorough):
        (move, term), turn = _MOVES[i // (n_moved + 1)], i % (n_moved + 1)
        answer = (start + turn) % size if turn < n_moved else size
        if not is_free(unit, at, term):
            continue
        if move == _OF_VALUE and unit[at[VALUE] + answer]:
            prior = propose_value(x, column, answer, rng)
        elif turn or move == _OF_VALUE:
            continue
        elif move == _OF_CLASS:
            prior = propose_class(x, column, rng)
        elif move == _OF_RATE:
            prior = propose_rate(x, column, term == SITE, rng)
        elif move == _OF_ALL:
            prior = propose_afresh(x, column, term, centres[term], rng)
        else:
            prior = propose_scale(x, column, term, centres[term], rng)
        if accepts(prior + _try(x, column, term), rng):
            copy(x[at[VALUE] : at[STATED]], kept[at[VALUE] :])
            for line in range(4):
                copy(fits[1, line], fits[0, line])
        else:
            copy(kept[at[VALUE] : at[STATED]], x[at[VALUE] :])

    for each in range(len(centres)):
        if is_free(unit, at, each):
            centre_scale(x, at, unit, each, centres[each], live, rng)


@inlined
def _move_centre(
    x: np.ndarray, columns: list[Column], term: int, centres: np.ndarray, kept: np.ndarray,
    rng: np.random.Generator,
) -> None:  # fmt: skip
    """Draw a term's centre given the scales, and then move it with them and their effects."""
    mean, sd = CENTRE[term], CENTRE_SD[term]
    precision, total = 1 / sd**2, mean / sd**2
    for column in columns:
        if is_free(column.unit, column.at, term):
            precision += 1 / SPREAD**2
            total += x[column.at[SCALE] + term] / SPREAD**2
    centres[term] = total / precision + rng.standard_normal() / np.sqrt(precision)
    step = 2 * sd * rng.standard_normal() * exp(-2 * rng.random())
    change = -step * (centres[term] - mean + step / 2) / sd**2
    copy(x, kept)
    for column in columns:
        at, cells, counts, rows, _, unit, work, fits, _ = column
        if is_free(unit, at, term):
            evaluate(x, at, cells, counts, rows, work, fits[1], AFRESH)
            for line in range(4):
                copy(fits[1, line], fits[0, line])
            rescale(x, at, unit, term, step)
            change += _try(x, column, term)
    if accepts(change, rng):
        centres[term] += step
    else:
        copy(kept, x)


@inlined
def _draw_shares(
    share: np.ndarray, cells: np.ndarray, rows: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Returns the rows of each component, which is live if it has any."""
    members, total = np.zeros(len(share)), 0.0
    for s in range(len(rows)):
        members[cells[COMPONENT_OF, s]] += rows[s]
    for k in range(len(share)):
        share[k] = gamma(members[k] + SHARE_COUNT / len(share), rng)
        total += share[k]
    for k in range(len(share)):
        share[k] /= total
    return members


def room_for(layout: Layout, n_cells: int) -> tuple[np.ndarray, ...]:
    """What `draw_effects` works in."""
    n_columns, n_effects = len(layout.sizes), layout.n_components + layout.n_classes + 1
    shapes = [len(layout.unit), (2, 4, n_cells), (2, n_effects), (n_columns, n_cells)]
    shapes.append((layout.starts[-1] + n_columns, n_cells))
    return layout.scratch(n_cells), *(np.empty(shape) for shape in shapes)


@kernel
def draw_effects(
    x: np.ndarray, share: np.ndarray, at: np.ndarray, unit: np.ndarray, belief: np.ndarray,
    centres: np.ndarray, cells: np.ndarray, counts: np.ndarray, never_silent: np.ndarray,
    rates: np.ndarray, room: tuple[np.ndarray, ...], thorough: bool, rng: np.random.Generator,
) -> None:  # fmt: skip
    """Draw the shares, every column and then the centres, given the `counts` of `rows.count`.

    The rates at `never_silent` have no effects, and are drawn from their quantiles, `rates`.

    Unless `thorough`, only the weights and the effects of single components, classes and sites
    move. That is what the rows' cells wait for, and under half of the work.
    """
    x, at, unit, belief = borrowed(x), borrowed(at), borrowed(unit), borrowed(belief)
    centres, cells = borrowed(centres), borrowed(cells)
    work, kept, fits = borrowed(room[0]), borrowed(room[1]), borrowed(room[2])
    absorbed, information, lines = borrowed(room[3]), borrowed(room[4]), borrowed(room[5])
    n, n_columns, rows = cells.shape[1], len(at) - 2, borrowed(counts)[-1]
    live, columns, first = _draw_shares(share, cells, rows, rng), [], 0
    for j in range(n_columns):
        size = n_answers(at[j])
        own, silent, total = lines[first + j : first + j + size + 1], 0.5, 1.0
        with_silence(counts, first, own)
        for s in range(n):
            silent, total = silent + own[size, s], total + rows[s]
        for s in range(n):
            share = (own[size, s] + 2 * silent / total) / (rows[s] + 2)
            information[j, s] = rows[s] * share * (1 - share)
        column = Column(at[j], cells, own, rows, information[j], unit, work, fits, absorbed)
        _sweep_column(x, column, centres, live, belief[first:], kept, thorough, rng)
        columns.append(column)
        first += size
    for term in range(len(centres) * thorough):
        _move_centre(x, columns, term, centres, kept, rng)

    for j, by in ((n_columns, CLASS_OF), (n_columns + 1, SITE_OF)):
        own = np.zeros((n_answers(at[j]) + 1, n))
        for s in range(n):
            own[cells[by, s], s] = rows[s]
        draw_weights(x, at[j], cells, own[:-1], rows[:0], live, np.False_, rng)
        draw_pseudo_counts(x, at[j], live, rng)
    for i in never_silent:
        x[i] = quantile(rates, rng.standard_normal())
