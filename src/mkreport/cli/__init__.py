"""The command line: the only code that prints or exits."""

from mkreport.cli.command import main
from mkreport.cli.process import run

__all__ = ["main", "run"]
