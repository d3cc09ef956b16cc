"""Messages on standard error."""

import click


def note(message: str) -> None:
    click.echo(printable(" ".join(message.split("\n"))), err=True)


def printable(text: str) -> str:
    """Control characters from a user's file are shown, not sent to the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
