"""`metricspace perf`: a stand-in for the PERF program."""

import sys
from pathlib import Path

import typer

from metricspace.cli.epilogs import PERF
from metricspace.cli.perf_flags import USAGE, FlagError, parse_flags

# Every word goes to PERF's own parser, `-h` and `--help` too.
PASS_THROUGH = {"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": []}


def perf(context: typer.Context) -> None:
    """Score predictions as Caruana's PERF does, with its flags, input and output."""
    if context.args in (["--help"], ["-h"]):
        print(USAGE, PERF, sep="\n")
        return
    try:
        flags = parse_flags(context.args)
    except FlagError as error:
        print(f"Error: {error}\n\n{USAGE}")
        raise typer.Exit(1) from None

    from metricspace.cli.perf_output import print_measures
    from metricspace.inputs.perf_input import Source, TargetError, read_perf_input

    sources = [Source(name, Path(name).read_bytes()) for name in flags.files]
    try:
        data = read_perf_input(
            sources or [Source("Standard input", sys.stdin.buffer.read())], blocks=flags.blocks
        )
    except TargetError as error:
        print(error, file=sys.stderr)
        raise typer.Exit(255) from None
    print_measures(data, flags)
