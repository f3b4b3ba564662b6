import os

import pytest

os.environ.setdefault("RUST_BACKTRACE", "0")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share fits go to one worker: those of a model's contract, or else of a file."""
    for item in items:
        group = item.path.stem
        if group == "test_contract":
            group += item.callspec.params["name"]
        item.add_marker(pytest.mark.xdist_group(group))
