"""``structkern info``."""

import click

from .. import __version__


@click.command()
def info() -> None:
    """Show the version, the instruction set and the cores in use."""
    from .. import _native
    from ..gram._workers import thread_count

    chosen = _native.instruction_set()
    click.echo(f"version          {__version__}")
    click.echo(f"instruction set  {chosen} (this processor has {', '.join(_native.SUPPORTED)})")
    click.echo(f"cores            {thread_count(None)}")
