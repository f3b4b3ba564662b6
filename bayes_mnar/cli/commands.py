"""One function per command. Library calls go through `bm`, so each loads only what it needs."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Container
from typing import TYPE_CHECKING, Any

import pandas as pd

import bayes_mnar as bm

from ..data.values import spell
from ..io.encoding import read_cases
from ..io.mentions import Cases
from . import inputs
from .demo import demo
from .describe import describe
from .impute import impute
from .output import check_folder, check_outputs, write_table
from .sites import adapt, ask, shift

if TYPE_CHECKING:
    from ..inference.predictor import Predictor

__all__ = ["adapt", "ask", "compare", "demo", "describe", "fit", "impute", "predict", "shift"]


def compare(args: Namespace) -> None:
    """Fit and rank the models."""
    sources = [args.file, args.cases, args.test, args.test_cases]
    check_outputs([args.report, args.output], sources)
    check_folder(args.tables, sources)
    is_reported = args.report is not None or args.tables is not None
    if not is_reported and (args.test is not None or args.thresholds):
        raise ValueError("--test and --thresholds are for a report. Add --report or --tables.")
    table = inputs.case_table(args)
    groups = None
    if args.groups is not None:
        groups = inputs.groups(args, table)
        args.drop.append(args.groups)
    data = inputs.training_data(args, table)
    test = inputs.test_data(args, data)
    if args.thresholds and len(data.schema.classes) > 2:
        raise ValueError("--thresholds needs an outcome with two classes. Leave it out.")
    fits = bm.fit_all(data, args.models, **inputs.sampling(args))
    comparison = bm.compare(
        fits, folds=args.folds, groups=groups, random_seed=args.seed, progressbar=not args.quiet
    )
    print(comparison)
    if args.output is not None:
        write_table(comparison.table.reset_index(names="model"), args.output)
    if is_reported:
        report = bm.report(
            comparison, args.report, test=test, thresholds=args.thresholds, call=args.call
        )
        if args.tables is not None:
            report.save_tables(args.tables)
        print("\nWrote", " and ".join(filter(None, [args.report, args.tables])))


def fit(args: Namespace) -> None:
    """Fit one model, or a stack, and save it."""
    check_outputs([args.output], [args.file, args.cases])
    data = inputs.training_data(args, inputs.case_table(args))
    result: Predictor
    if args.model == "stack" or args.models:
        fits = bm.fit_all(data, args.models, **inputs.sampling(args))
        result = bm.compare(fits, random_seed=args.seed, progressbar=not args.quiet)
    else:
        result = bm.fit(data, args.model, **inputs.sampling(args))
    result.save(args.output, rows=args.with_rows)
    print(f"{result}\nSaved to {args.output}")


def predict(args: Namespace) -> None:
    """Write each case's most probable class and the probability of every class."""
    check_outputs([args.output], [args.fit, args.file, args.cases])
    result = bm.load(args.fit)
    schema = result.schema
    cases = read_cases(schema, inputs.new_cases(args.file, args.cases, args))
    keep = [spell(name) for name in args.keep]
    cases.table.require(keep, "--keep")

    proba, figures = _probabilities(result, cases, args)
    labels = {name: cases.table.column(name).array for name in keep}
    if cases.mentions is not None:
        labels = {str(cases.index.name): cases.index.array} | labels
    results = {"prediction": proba.idxmax(axis=1).array} | {k: x.array for k, x in figures.items()}
    columns = {_unlike(name, results, labels): column for name, column in labels.items()}
    write_table(pd.DataFrame(columns | results), args.output)


def _unlike(name: str, results: Container[str], others: Container[str]) -> str:
    """The name for a copied column, such that no result replaces it."""
    new = name
    while new in results or (new != name and new in others):
        new = f"input_{new}"
    return new


def _probabilities(
    result: Predictor, cases: Cases, args: Namespace
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The probabilities by class, and the same with any intervals as named columns."""
    classes, ends = result.schema.classes, {}
    if args.interval is None:
        proba = result.predict_proba(cases, unseen=args.unseen)
    else:
        bounds = result.predict_interval(cases, args.interval, unseen=args.unseen)
        proba = pd.DataFrame({k: bounds[k, "probability"] for k in classes})
        ends = {f"{end}_{k}": bounds[k, end] for k in classes for end in ("lower", "upper")}
    return proba, {f"p_{k}": column for k, column in proba.items()} | ends
