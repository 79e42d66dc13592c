"""`swarmix cluster` and `swarmix demo`: many real peers on this machine."""

import click


@click.command()
def cluster() -> None:
    """Make each user of a data set a peer, in a process of its own."""
    raise click.ClickException("The launcher is not written yet.")


@click.command()
def demo() -> None:
    """Watch a small swarm find its neighbours, and join it."""
    raise click.ClickException("The launcher is not written yet.")
