"""The first analysis on a machine: the House votes, with every cache of compiled code empty.

python -m benchmarks.cold [CHECKOUT ...]      # by default, this one
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from .measure import timed

PROGRAM = """
import bayes_mnar as bm
bm.compare(bm.fit_all(bm.Dataset(bm.datasets.house_votes(), "party"), random_seed=1))
"""


SAVE = """
import bayes_mnar as bm
(votes := bm.datasets.house_votes()).to_csv("votes.csv", index=False)
bm.fit(bm.Dataset(votes, "party"), "lr_pm_soft", random_seed=1).save("fit.nc")
"""
PREDICT = """
import sys
from bayes_mnar.cli import main
sys.argv[1:] = "predict", "fit.nc", "votes.csv"
sys.exit(main())
"""


def seconds(checkout: Path) -> list[float]:
    """Two analyses, and then the command ``predict``: each in a new process, with its imports."""
    with TemporaryDirectory() as folder:
        skipped = shutil.ignore_patterns("__pycache__")
        shutil.copytree(checkout / "bayes_mnar", Path(folder, "bayes_mnar"), ignore=skipped)
        env = os.environ | {"PYTHONPATH": folder, "PYTENSOR_FLAGS": f"base_compiledir={folder}/c"}
        options = {"cwd": folder, "env": env, "check": True, "capture_output": True}
        programs = PROGRAM, PROGRAM, SAVE, PREDICT, PREDICT
        found = [timed(subprocess.run, [sys.executable, "-c", x], **options)[1] for x in programs]
        return [*found[:2], found[-1]]


if __name__ == "__main__":
    for checkout in sys.argv[1:] or [Path(__file__).parents[1]]:
        print(
            "{}: {:.1f} s, then {:.1f} s; predict {:.2f} s".format(
                checkout, *seconds(Path(checkout))
            )
        )
