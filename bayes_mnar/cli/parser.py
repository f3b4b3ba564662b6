"""The commands and their options."""

import argparse
from importlib.metadata import version
from typing import NoReturn

from ..inference import registry
from .options import (
    add_columns,
    add_models,
    add_new_cases,
    add_report,
    add_sampling,
    add_saved_fit,
    add_training_data,
    add_training_rows,
    at_least,
    pair,
    picture,
    priced,
    share,
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}. See {self.prog} --help.\n")


def make_parser() -> argparse.ArgumentParser:
    """The parser. A command's name is that of its function in `commands`."""
    parser = _Parser(
        prog="bayes-mnar",
        description="Bayesian classification when what was not reported is evidence.",
        epilog="Start with: bayes-mnar demo",
    )
    parser.add_argument("--version", action="version", version=version("bayes-mnar"))
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    models = f"one of: {', '.join(registry.names())}"

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        description = f"{summary[0].upper()}{summary[1:]}."
        return commands.add_parser(name, help=summary, description=description, allow_abbrev=False)

    describe = command("describe", "show how each column is read, and any problems")
    add_training_data(describe, needs_outcome=False)

    compare = command("compare", "fit the models that suit the data, and rank them")
    add_training_data(compare)
    add_models(compare, f"default: all that suit; each is {models}")
    add_report(compare)
    compare.add_argument("--output", "-o", metavar="OUT.csv", help="write the table as CSV")
    compare.add_argument(
        "--folds", type=at_least(2), metavar="K", help="score by K-fold refits instead of LOO"
    )
    compare.add_argument(
        "--groups",
        metavar="COLUMN",
        help="score by K-fold refits, holding out together the rows that share this column",
    )
    add_sampling(compare)

    fit = command("fit", "fit one model, or a stack, and save it")
    add_training_data(fit)
    one_or_many = fit.add_mutually_exclusive_group()
    one_or_many.add_argument(
        "--model",
        default=registry.DEFAULT,
        choices=[*registry.names(), "stack"],
        metavar="MODEL",
        help=f"default: %(default)s; stack, for all that suit the data, or {models}",
    )
    add_models(one_or_many, "stack these models instead")
    fit.add_argument(
        "--with-rows", action="store_true", help="save the training rows too, as refits need them"
    )
    fit.add_argument("--output", "-o", required=True, metavar="FIT.nc", help="where to save it")
    add_sampling(fit)

    predict = command("predict", "write class probabilities for new cases as CSV")
    add_new_cases(predict)
    add_columns(predict, "--keep", "columns to copy to the output, such as an id")
    predict.add_argument(
        "--interval", type=share, metavar="PROB", help="add credible intervals, such as 0.9"
    )
    predict.add_argument("--output", "-o", metavar="OUT.csv", help="default: standard output")

    shift = command("shift", "show which predictors new cases report differently")
    add_new_cases(shift)
    shift.add_argument("--output", "-o", metavar="OUT.csv", help="write the whole table as CSV")
    shift.add_argument("--plot", type=picture, metavar="OUT.png", help="draw it: PNG, SVG or PDF")

    adapt = command("adapt", "carry a fit to a new site or form, without outcomes, and save it")
    add_new_cases(adapt, nargs="?")
    add_columns(adapt, "--not-asked", "predictors that the new form lacks")
    add_columns(adapt, "--always-asked", "predictors that it puts to every case")
    adapt.add_argument(
        "--no-prevalence", dest="prevalence", action="store_false", help="keep the classes' odds"
    )
    add_training_rows(adapt)
    adapt.add_argument("--output", "-o", required=True, metavar="OUT.nc", help="where to save it")
    adapt.add_argument("--quiet", "-q", action="store_true", help="show no progress bars")

    ask = command("ask", "rank one case's unreported predictors by what asking would tell")
    add_saved_fit(ask)
    for flag, kind, metavar, summary in (
        ("--said", pair, "COLUMN=VALUE", "what the case volunteered"),
        ("--answered", pair, "COLUMN=VALUE", "its answers to questions; COLUMN= for no answer"),
        ("--cost", priced, "COLUMN=NUMBER", "of asking (default: 1)"),
    ):
        ask.add_argument(
            flag, nargs="+", action="extend", default=[], type=kind, metavar=metavar, help=summary
        )
    add_training_rows(ask)

    impute = command("impute", "write copies of a table with its gaps filled in, as one CSV")
    add_training_data(impute)
    impute.add_argument(
        "--copies", "-m", type=at_least(1), default=20, metavar="M", help="default: %(default)s"
    )
    impute.add_argument("--output", "-o", metavar="OUT.csv", help="default: standard output")
    impute.add_argument(
        "--table", metavar="OUT.csv", help="write the prevalences and means behind the gaps too"
    )
    add_sampling(impute)

    demo = command("demo", "compare the models on bundled credit data, and write a report")
    demo.add_argument(
        "--report", default="report.html", metavar="OUT.html", help="default: %(default)s"
    )
    add_sampling(demo)
    return parser
