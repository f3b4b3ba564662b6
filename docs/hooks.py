"""MkDocs hooks that bring the model cards and the notebooks into the site, from where they are.

Pages link to them as a code host needs, by ``../models/``. In the site those folders lie beside the
pages, so the links lose a step.
"""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[1]
INCLUDED = ("models/*.md", "models/*.py", "notebooks/*.ipynb")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for path in (path for pattern in INCLUDED for path in ROOT.glob(pattern)):
        name = path.relative_to(ROOT).as_posix()
        files.append(File.generated(config, name, abs_src_path=str(path)))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    if page.file.src_uri.startswith("models/"):
        return markdown.replace("](../docs/", "](../")
    return re.sub(r"\]\(\.\./(models|notebooks)/", r"](\1/", markdown)
