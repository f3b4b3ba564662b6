"""The options that several commands share, and the types of their values."""

import argparse
import re
from collections.abc import Callable

from ..inference import registry


def add_saved_fit(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("fit", metavar="FIT.nc", help="a saved fit")
    _add_unseen(parser)
    _add_file_options(parser)


def add_new_cases(parser: argparse.ArgumentParser, nargs: str | None = None) -> None:
    add_saved_fit(parser)
    summary = "the new cases: a table or a mention list"
    parser.add_argument("file", nargs=nargs, metavar="FILE", help=summary)
    parser.add_argument("--cases", metavar="ROSTER", help="all the cases of a mention list")


def add_training_rows(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", metavar="FILE", help="the training rows, if the fit lacks them")
    parser.add_argument("--data-cases", metavar="ROSTER", help="their roster, for a mention list")


def add_models(parser: argparse._ActionsContainer, summary: str) -> None:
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


def add_report(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("report")
    group.add_argument(
        "--report", metavar="OUT.html", help="write a report; OUT.json gets its numbers"
    )
    group.add_argument("--tables", metavar="FOLDER", help="write the report's tables as CSV")
    group.add_argument("--test", metavar="FILE", help="validate on these other cases")
    group.add_argument("--test-cases", metavar="ROSTER", help="their roster, for a mention list")
    _add_unseen(group)
    group.add_argument(
        "--thresholds", nargs="+", type=share, metavar="PROB", help="risks at which one would act"
    )


def add_columns(parser: argparse._ActionsContainer, flag: str, summary: str) -> None:
    parser.add_argument(
        flag, nargs="+", action="extend", default=[], metavar="COLUMN", help=summary
    )


def add_training_data(parser: argparse.ArgumentParser, needs_outcome: bool = True) -> None:
    parser.add_argument("file", metavar="FILE", help="CSV, TSV, Excel, Parquet, Stata, SPSS or SAS")
    parser.add_argument(
        "--outcome", required=needs_outcome, metavar="COLUMN", help="the column to predict"
    )
    columns = parser.add_argument_group("columns")
    add_columns(columns, "--drop", "columns that are not predictors")
    for flag, kind, metavar, summary in (
        ("--missing", str, "TOKEN", "more tokens that mean 'not reported', in every column"),
        ("--missing-in", pair, "COLUMN=TOKEN", "the same, for one column"),
        (
            "--kind",
            pair,
            "COLUMN=KIND",
            "make a column boolean, categorical, ordered or numeric; low,mid,high is a scale",
        ),
    ):
        columns.add_argument(
            flag, nargs="+", action="extend", default=[], type=kind, metavar=metavar, help=summary
        )
    add_columns(columns, "--literal", "columns in which a stray 999 or -99 is a real value")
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


def add_sampling(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("sampling")
    group.add_argument("--draws", type=at_least(1), metavar="N", help="draws per chain")
    group.add_argument("--tune", type=at_least(1), metavar="N", help="warm-up draws per chain")
    group.add_argument("--chains", type=at_least(1), metavar="N", help="number of chains")
    group.add_argument(
        "--target-accept", type=share, metavar="PROB", help="the chains' acceptance rate"
    )
    group.add_argument("--cores", type=at_least(1), metavar="N", help="chains to run at once")
    group.add_argument(
        "--seed",
        type=at_least(0),
        default=0,
        metavar="N",
        help="the same seed gives the same result (default: %(default)s)",
    )
    group.add_argument("--quiet", "-q", action="store_true", help="show no progress bars")


def at_least(least: int) -> Callable[[str], int]:
    def whole(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
        return int(text)

    return whole


def _rows(text: str) -> int | list[int]:
    whole = at_least(0)
    return [whole(part) for part in text.rstrip(",").split(",")] if "," in text else whole(text)


def share(text: str) -> float:
    if not re.fullmatch(r"0?\.\d*[1-9]\d*", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a probability such as 0.9")
    return float(text)


def pair(text: str) -> tuple[str, str]:
    column, equals, setting = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} has no '=' after the column's name")
    return column, setting


def priced(text: str) -> tuple[str, float]:
    column, cost = pair(text)
    if not re.fullmatch(r"\d*\.?\d+", cost):
        raise argparse.ArgumentTypeError(f"{cost!r} is not a cost such as 2.5")
    return column, float(cost)


def picture(text: str) -> str:
    if not text.lower().endswith((".png", ".svg", ".pdf")):
        raise argparse.ArgumentTypeError(f"{text!r} does not end in .png, .svg or .pdf")
    return text
