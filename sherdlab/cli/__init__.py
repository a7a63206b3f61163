"""The `sherdlab` command. The only place where errors become exit codes."""

import io
import logging
import signal
import sys
from importlib import import_module

from sherdlab.cli.commands import app
from sherdlab.cli.messages import say_error
from sherdlab_core.errors import SherdlabError

# Each adds its commands to the app, in the order of `--help`.
for _module in ("export_commands", "team_commands", "similar_command", "survey_commands", "finds_command"):
    import_module(f"sherdlab.cli.{_module}")


def main() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    # A Greek inventory number must not stop a command whose terminal cannot show it.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # A service manager, or a closed terminal, stops us as cleanly as Ctrl-C does.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and (name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):  # as under nohup
            signal.signal(number, signal.default_int_handler)
    try:
        app(prog_name="sherdlab")
    except SherdlabError as error:
        say_error(str(error))
        sys.exit(2)
    except OSError as error:
        where = f" {error.filename}" if error.filename else ""
        remedy = "Close it if it is open, free some disk space, or choose another folder."
        say_error(f"Cannot use the file{where}: {error.strerror or error}. {remedy}")
        sys.exit(2)
