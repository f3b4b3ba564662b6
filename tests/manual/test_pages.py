"""Every ```python block of the README, the manual and the model cards runs, with real sampling.

A page's blocks run in order, in one new interpreter and an empty folder. Code that must not run
is fenced as ```py.
"""

import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```", re.DOTALL | re.MULTILINE)


def script_of(page):
    """The page's blocks, each on its own lines, so that a traceback has the page's line numbers."""
    text, script = page.read_text(encoding="utf-8"), ""
    for block in BLOCK.finditer(text):
        script += "\n" * (text.count("\n", 0, block.start(2)) - script.count("\n"))
        script += dedent(block[2])
    return script


PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("models/*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if script_of(page)], ids=lambda p: f"{p.relative_to(ROOT)}"
)
def test_the_examples_run(page, tmp_path):
    script = tmp_path / f"page_{page.stem}.py"
    script.write_text(script_of(page), encoding="utf-8")
    subprocess.run([sys.executable, script], cwd=tmp_path, check=True)
