"""Running a study's replicates on every core, so that an interrupted run can be taken up again."""

import argparse
import json
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from time import perf_counter
from typing import Any

from joblib import Parallel, delayed

type Job = tuple[Any, ...]

RESULTS = Path(__file__).parent / "results"


def parser_for(description: str, folder: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--out", type=Path, default=RESULTS / folder, help="a folder for results")
    parser.add_argument("--jobs", type=int, default=-1, help="processes; by default one per core")
    parser.add_argument("--fresh", action="store_true", help="discard the results of earlier runs")
    return parser


def run_all(work: Callable[..., Any], jobs: Sequence[Job], args: argparse.Namespace) -> list[Any]:
    """Return ``work(*job)`` for each job. Each result is written to a file as soon as it is in."""
    path, start = args.out / "replicates.jsonl", perf_counter()
    args.out.mkdir(parents=True, exist_ok=True)
    text = path.read_text(encoding="utf-8") if path.exists() and not args.fresh else ""
    text = text[: text.rfind("\n") + 1]  # without a line that an interruption cut short
    done = {tuple(job): result for job, result in map(json.loads, text.splitlines())}
    missing = [job for job in jobs if job not in done]
    with path.open("a", encoding="utf-8") as file:
        file.truncate(len(text))
        running = Parallel(args.jobs, return_as="generator_unordered", batch_size=1)
        for job, result in running(delayed(_quietly)(work, job) for job in missing):
            print(json.dumps([job, result]), file=file, flush=True)
            done[job] = result
    print(f"Ran {len(missing):,} replicates in {perf_counter() - start:.0f} s.", file=sys.stderr)
    return [done[job] for job in jobs]


def _quietly(work: Callable[..., Any], job: Job) -> tuple[Job, Any]:
    with warnings.catch_warnings(action="ignore"):
        return job, work(*job)
