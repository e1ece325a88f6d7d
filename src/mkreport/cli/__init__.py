"""The command line: the only code that prints or exits."""

from mkreport.cli.command import main
from mkreport.cli.process import run_as_process

__all__ = ["main", "run"]


def run() -> None:
    run_as_process(main)
