"""The `fastrust` command. Modules here import the library inside functions, so --help is quick."""

import gc
import io
import os
import sys
from collections.abc import Sequence

import typer

from .app import app
from .messages import reading_notes, tell, with_flags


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
        with reading_notes() as notes:
            status = app(arguments, prog_name="fastrust", standalone_mode=False) or 0
            sys.stdout.flush()
        for note in dict.fromkeys(notes if status == 0 else ()):  # a failure is one line
            tell(note)
        return status
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except SystemExit as exit_:  # how typer reports a broken pipe
        if not isinstance(exit_.__context__, BrokenPipeError):
            raise
        return 0
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except (ValueError, TypeError, ImportError, MemoryError) as error:
        cause = with_flags(str(error)) or type(error).__name__
    except Exception as error:
        if not hasattr(error, "format_message"):  # typer does not export its usage errors' base
            raise
        cause = f"{error.format_message()} See --help."
    tell(cause)
    return 2
