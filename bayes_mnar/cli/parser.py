"""The commands and their options."""

import argparse
import re
from collections.abc import Callable
from importlib.metadata import version
from typing import NoReturn

from ..inference import registry

_SAME_NAME = (
    *("drop", "missing", "counts", "case", "item", "value", "unseen", "folds", "groups"),
    *("literal", "person", "site", "not_asked", "always_asked"),
    *("encoding", "sep", "decimal", "thousands", "sheet", "skip_rows"),
    *("draws", "tune", "chains", "target_accept", "cores"),
)
_FLAGS = {name: f"--{name.replace('_', '-')}" for name in _SAME_NAME} | {"kinds": "--kind"}
_FLAGS |= {"answers": "--answered", "costs": "--cost"}
_PHRASES = {
    "value=None": "--no-value",
    "person=False": "--no-person",
    "bayes_mnar.shift(model, rows)": "bayes-mnar shift",
    "model.adapt(rows)": "the result of bayes-mnar adapt",
    ".adapt(not_asked=[...])": "the result of bayes-mnar adapt --not-asked",
    "bayes_mnar.load(path, data=table), or save with rows=True": "--data FILE, or fit --with-rows",
}
_ARGUMENT = re.compile(rf"(?<![^\s(])({'|'.join(_FLAGS)})=(?:('[^']*'|\d)|(?=[\s.,;:)]|$))")


def in_flags(message: str) -> str:
    """A message of the library, with its keyword arguments spelt as this command's options."""
    for phrase, spelling in _PHRASES.items():
        message = message.replace(phrase, spelling)
    return _ARGUMENT.sub(lambda found: f"{_FLAGS[found[1]]} {found[2] or ''}".strip(), message)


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
    _add_training_data(describe, needs_outcome=False)

    compare = command("compare", "fit the models that suit the data, and rank them")
    _add_training_data(compare)
    _add_models(compare, f"default: all that suit; each is {models}")
    _add_report(compare)
    compare.add_argument("--output", "-o", metavar="OUT.csv", help="write the table as CSV")
    compare.add_argument(
        "--folds", type=_at_least(2), metavar="K", help="score by K-fold refits instead of LOO"
    )
    compare.add_argument(
        "--groups",
        metavar="COLUMN",
        help="score by K-fold refits, holding out together the rows that share this column",
    )
    _add_sampling(compare)

    fit = command("fit", "fit one model, or a stack, and save it")
    _add_training_data(fit)
    one_or_many = fit.add_mutually_exclusive_group()
    one_or_many.add_argument(
        "--model",
        default=registry.DEFAULT,
        choices=[*registry.names(), "stack"],
        metavar="MODEL",
        help=f"default: %(default)s; stack, for all that suit the data, or {models}",
    )
    _add_models(one_or_many, "stack these models instead")
    fit.add_argument(
        "--with-rows", action="store_true", help="save the training rows too, as refits need them"
    )
    fit.add_argument("--output", "-o", required=True, metavar="FIT.nc", help="where to save it")
    _add_sampling(fit)

    predict = command("predict", "write class probabilities for new cases as CSV")
    _add_new_cases(predict)
    _add_columns(predict, "--keep", "columns to copy to the output, such as an id")
    predict.add_argument(
        "--interval", type=_share, metavar="PROB", help="add credible intervals, such as 0.9"
    )
    predict.add_argument("--output", "-o", metavar="OUT.csv", help="default: standard output")

    shift = command("shift", "show which predictors new cases report differently")
    _add_new_cases(shift)
    shift.add_argument("--output", "-o", metavar="OUT.csv", help="write the whole table as CSV")
    shift.add_argument("--plot", type=_picture, metavar="OUT.png", help="draw it: PNG, SVG or PDF")

    adapt = command("adapt", "carry a fit to a new site or form, without outcomes, and save it")
    _add_new_cases(adapt, nargs="?")
    _add_columns(adapt, "--not-asked", "predictors that the new form lacks")
    _add_columns(adapt, "--always-asked", "predictors that it puts to every case")
    adapt.add_argument(
        "--no-prevalence", dest="prevalence", action="store_false", help="keep the classes' odds"
    )
    _add_training_rows(adapt)
    adapt.add_argument("--output", "-o", required=True, metavar="OUT.nc", help="where to save it")
    adapt.add_argument("--quiet", "-q", action="store_true", help="show no progress bars")

    ask = command("ask", "rank one case's unreported predictors by what asking would tell")
    _add_saved_fit(ask)
    for flag, kind, metavar, summary in (
        ("--said", _pair, "COLUMN=VALUE", "what the case volunteered"),
        ("--answered", _pair, "COLUMN=VALUE", "its answers to questions; COLUMN= for no answer"),
        ("--cost", _priced, "COLUMN=NUMBER", "of asking (default: 1)"),
    ):
        ask.add_argument(
            flag, nargs="+", action="extend", default=[], type=kind, metavar=metavar, help=summary
        )
    _add_training_rows(ask)

    impute = command("impute", "write copies of a table with its gaps filled in, as one CSV")
    _add_training_data(impute)
    impute.add_argument(
        "--copies", "-m", type=_at_least(1), default=20, metavar="M", help="default: %(default)s"
    )
    impute.add_argument("--output", "-o", metavar="OUT.csv", help="default: standard output")
    impute.add_argument(
        "--table", metavar="OUT.csv", help="write the prevalences and means behind the gaps too"
    )
    _add_sampling(impute)

    demo = command("demo", "compare the models on bundled credit data, and write a report")
    demo.add_argument(
        "--report", default="report.html", metavar="OUT.html", help="default: %(default)s"
    )
    _add_sampling(demo)
    return parser


def _add_saved_fit(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("fit", metavar="FIT.nc", help="a saved fit")
    _add_unseen(parser)
    _add_file_options(parser)


def _add_new_cases(parser: argparse.ArgumentParser, nargs: str | None = None) -> None:
    _add_saved_fit(parser)
    summary = "the new cases: a table or a mention list"
    parser.add_argument("file", nargs=nargs, metavar="FILE", help=summary)
    parser.add_argument("--cases", metavar="ROSTER", help="all the cases of a mention list")


def _add_training_rows(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", metavar="FILE", help="the training rows, if the fit lacks them")
    parser.add_argument("--data-cases", metavar="ROSTER", help="their roster, for a mention list")


def _add_models(parser: argparse._ActionsContainer, summary: str) -> None:
    names = registry.names()
    parser.add_argument(
        "--models", nargs="+", action="extend", choices=names, metavar="MODEL", help=summary
    )


def _add_unseen(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--unseen",
        choices=["error", "unreported"],
        default="error",
        help="what a level that training did not have counts as (default: %(default)s)",
    )


def _add_report(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("report")
    group.add_argument(
        "--report", metavar="OUT.html", help="write a report; OUT.json gets its numbers"
    )
    group.add_argument("--tables", metavar="FOLDER", help="write the report's tables as CSV")
    group.add_argument("--test", metavar="FILE", help="validate on these other cases")
    group.add_argument("--test-cases", metavar="ROSTER", help="their roster, for a mention list")
    _add_unseen(group)
    group.add_argument(
        "--thresholds", nargs="+", type=_share, metavar="PROB", help="risks at which one would act"
    )


def _add_columns(parser: argparse._ActionsContainer, flag: str, summary: str) -> None:
    parser.add_argument(
        flag, nargs="+", action="extend", default=[], metavar="COLUMN", help=summary
    )


def _add_training_data(parser: argparse.ArgumentParser, needs_outcome: bool = True) -> None:
    parser.add_argument("file", metavar="FILE", help="CSV, TSV, Excel, Parquet, Stata, SPSS or SAS")
    parser.add_argument(
        "--outcome", required=needs_outcome, metavar="COLUMN", help="the column to predict"
    )
    columns = parser.add_argument_group("columns")
    _add_columns(columns, "--drop", "columns that are not predictors")
    for flag, kind, metavar, summary in (
        ("--missing", str, "TOKEN", "more tokens that mean 'not reported', in every column"),
        ("--missing-in", _pair, "COLUMN=TOKEN", "the same, for one column"),
        (
            "--kind",
            _pair,
            "COLUMN=KIND",
            "make a column boolean, categorical, ordered or numeric; low,mid,high is a scale",
        ),
    ):
        columns.add_argument(
            flag, nargs="+", action="extend", default=[], type=kind, metavar=metavar, help=summary
        )
    _add_columns(columns, "--literal", "columns in which a stray 999 or -99 is a real value")
    columns.add_argument("--counts", metavar="COLUMN", help="how many rows each line stands for")
    person = columns.add_mutually_exclusive_group()
    person.add_argument(
        "--person", metavar="COLUMN", help="whose each row is (default: an id that repeats)"
    )
    person.add_argument(
        "--no-person", dest="person", action="store_const", const=False, help="rows are independent"
    )
    columns.add_argument("--site", metavar="COLUMN", help="where each row was recorded")
    mentions = parser.add_argument_group("mention lists")
    mentions.add_argument(
        "--cases", metavar="ROSTER", help="every case and its outcome; FILE is then a mention list"
    )
    for name, what in (("case", "case's id"), ("item", "item"), ("value", "item's value")):
        mentions.add_argument(
            f"--{name}", default=name, metavar="COLUMN", help=f"holds the {what} (default: {name})"
        )
    mentions.add_argument(
        "--no-value", dest="value", action="store_const", const=None, help="every mention is a yes"
    )
    _add_file_options(parser)


def _add_file_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading files")
    group.add_argument("--encoding", metavar="NAME", help="such as cp1252 (default: UTF-8)")
    group.add_argument(
        "--sep",
        type=lambda text: text.replace(r"\t", "\t"),
        metavar="CHAR",
        help=r"between cells; \t is a tab (default: that of the header)",
    )
    group.add_argument("--decimal", metavar="CHAR", help="the decimal mark: a point or a comma")
    group.add_argument("--thousands", metavar="CHAR", help="the mark between groups of digits")
    group.add_argument(
        "--sheet", metavar="NAME", help="of a workbook (default: the one with the data)"
    )
    group.add_argument(
        "--skip-rows",
        type=_rows,
        metavar="N",
        help="how many rows are above the header; or 1,2 for rows by position, from 0",
    )


def _add_sampling(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("sampling")
    group.add_argument("--draws", type=_at_least(1), metavar="N", help="draws per chain")
    group.add_argument("--tune", type=_at_least(1), metavar="N", help="warm-up draws per chain")
    group.add_argument("--chains", type=_at_least(1), metavar="N", help="number of chains")
    group.add_argument(
        "--target-accept", type=_share, metavar="PROB", help="the chains' acceptance rate"
    )
    group.add_argument("--cores", type=_at_least(1), metavar="N", help="chains to run at once")
    group.add_argument(
        "--seed",
        type=_at_least(0),
        default=0,
        metavar="N",
        help="the same seed gives the same result (default: %(default)s)",
    )
    group.add_argument("--quiet", "-q", action="store_true", help="show no progress bars")


def _at_least(least: int) -> Callable[[str], int]:
    def whole(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
        return int(text)

    return whole


def _rows(text: str) -> int | list[int]:
    whole = _at_least(0)
    return [whole(part) for part in text.rstrip(",").split(",")] if "," in text else whole(text)


def _share(text: str) -> float:
    if not re.fullmatch(r"0?\.\d*[1-9]\d*", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a probability such as 0.9")
    return float(text)


def _pair(text: str) -> tuple[str, str]:
    column, equals, setting = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} has no '=' after the column's name")
    return column, setting


def _priced(text: str) -> tuple[str, float]:
    column, cost = _pair(text)
    if not re.fullmatch(r"\d*\.?\d+", cost):
        raise argparse.ArgumentTypeError(f"{cost!r} is not a cost such as 2.5")
    return column, float(cost)


def _picture(text: str) -> str:
    if not text.lower().endswith((".png", ".svg", ".pdf")):
        raise argparse.ArgumentTypeError(f"{text!r} does not end in .png, .svg or .pdf")
    return text
