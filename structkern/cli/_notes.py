"""Messages on standard error."""

import click


def note(message: str) -> None:
    """One line. Control characters from a user's file are shown, not sent to the terminal."""
    flat = " ".join(message.split("\n"))
    click.echo("".join(c if c.isprintable() else repr(c)[1:-1] for c in flat), err=True)
