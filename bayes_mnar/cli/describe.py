"""The ``describe`` command, which shows what it found even when the data cannot be used yet."""

import warnings
from argparse import Namespace

import numpy as np

from ..data.messages import DataWarning, counted
from ..data.schema import MentionLayout
from ..io import description
from ..io.choices import Choices
from ..io.findings import Finding
from ..io.lines import Lines
from ..io.mentions import Cases, read_mentions
from ..io.outcomes import read_counts
from ..io.survey import examine_all
from ..io.tables import Table
from . import inputs
from .flags import in_flags


def describe(args: Namespace) -> None:
    """Print every column's kind, silence and problem; fail if the data are not usable."""
    table = inputs.case_table(args)
    if args.outcome is None:
        _describe_columns(args, table)
        return
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DataWarning)  # they come back as notes
            data = inputs.training_data(args, table)
    except ValueError:
        _print_findings(*_survey(args, table))
        raise
    print(*description.headline(data), "", *description.table_text(data.describe()), sep="\n")
    _print_notes(list(data.notes))


def _describe_columns(args: Namespace, table: Table) -> None:
    findings, n_rows = _survey(args, table)
    _print_findings(findings, n_rows)
    table.require([] if args.counts is None else [args.counts], "counts=")
    Choices.of(**inputs.column_choices(args)).require_known(finding.name for finding in findings)
    if problems := sum(bool(finding.problem) for finding in findings):
        raise ValueError(f"Found {counted(problems, 'problem')} to settle before fitting.")


def _survey(args: Namespace, table: Table) -> tuple[list[Finding], int]:
    """The findings in all rows, with the outcome as one more column."""
    choices = Choices.of(**inputs.column_choices(args))
    table = table.decoded(choices.read)
    if args.cases is None:
        cases = Cases(table.take(np.flatnonzero(~table.blank_rows())))
    else:
        layout = MentionLayout(**inputs.layout_choices(args))
        cases = read_mentions(inputs.file_at(args.file, args), table, layout)
    counts = read_counts(cases.table, args.counts if args.counts in table.names else None)
    reserved = {args.counts, args.case if args.cases else None}
    return examine_all(Lines(cases, counts), choices, reserved), int(counts.sum())


def _print_findings(findings: list[Finding], n_rows: int) -> None:
    print(f"{counted(n_rows, 'row')}, {counted(len(findings), 'column')}\n")
    print(*description.table_text(description.findings_table(findings, n_rows)), sep="\n")
    problems = [f"Problem: {finding.problem}" for finding in findings if finding.problem]
    _print_notes(description.column_warnings(findings) + problems)


def _print_notes(notes: list[str]) -> None:
    if notes:
        print("", *map(in_flags, notes), sep="\n")
