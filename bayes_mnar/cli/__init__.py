"""The ``bayes-mnar`` command. It imports pandas and PyMC only once it has parsed."""

import atexit
import gc
import io
import os
import shlex
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from .flags import in_flags
from .parser import make_parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if argv is None:
        # Searching the libraries' objects for cycles, as they load and at exit, takes 0.3 s.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        argv = sys.argv[1:]
    args = make_parser().parse_args(argv)
    args.call = shlex.join(["bayes-mnar", *argv])
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            from . import commands

            getattr(commands, args.command)(args)
            sys.stdout.flush()
        except BrokenPipeError:
            # The reader, such as `head`, has seen enough. Python would flush again on exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        except KeyboardInterrupt:
            _tell("error", "Interrupted.")
            return 130
        except MemoryError:
            _tell("error", "Out of memory. Ask for fewer --draws or --models, or --drop columns.")
            return 1
        except (ValueError, OSError) as error:
            _tell("error", error)
            return 1
    return 0


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    _tell("warning", message)


def _tell(level: str, message: object) -> None:
    print(f"{level}: {in_flags(' '.join(str(message).split()))}", file=sys.stderr)
