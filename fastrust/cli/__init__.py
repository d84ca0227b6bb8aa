"""The `fastrust` command. Modules here import the library inside functions, so --help is quick."""

import gc
import io
import os
import sys
from collections.abc import Sequence

import typer

from .app import app


def program() -> int:
    """`main` for a process of its own, which need not search its libraries' objects for garbage."""
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A user's mistake is one line and status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # as in a file, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        return app(arguments, prog_name="fastrust", standalone_mode=False) or 0
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except (ValueError, TypeError, ImportError, MemoryError) as error:
        cause = str(error) or type(error).__name__
    except Exception as error:
        if not hasattr(error, "format_message"):  # typer does not export its usage errors' base
            raise
        cause = f"{error.format_message()} See --help."
    print("fastrust:", "".join(c if c.isprintable() else " " for c in cause), file=sys.stderr)
    return 2
