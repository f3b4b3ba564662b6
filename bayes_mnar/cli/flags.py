"""The library's messages, in the words of the command line."""

import re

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
