"""The `swarmix` command: the peer's own commands, and those that see everybody's ratings."""

import importlib
import io
import sys

import click

from peer.cli.output import say
from peer.errors import SwarmixError

# Each command is loaded when it is asked for, so that none pays for another's imports.
SECTIONS = {
    "Your peer": {
        "run": "peer.cli.run:run",
        "open": "peer.cli.access:open_page",
        "status": "peer.cli.swarm:status",
        "recommend": "peer.cli.advice:recommend",
        "show": "peer.cli.browse:show",
        "genres": "peer.cli.browse:genres",
        "neighbors": "peer.cli.advice:neighbors",
        "prefer": "peer.cli.sharing:prefer",
        "token": "peer.cli.access:token",
        "devices": "peer.cli.access:devices",
        "backup": "peer.cli.backup:backup",
        "restore": "peer.cli.backup:restore",
    },
    "Your ratings": {
        "rate": "peer.cli.enter:rate",
        "unrate": "peer.cli.enter:unrate",
        "ratings": "peer.cli.enter:ratings",
        "starters": "peer.cli.browse:starters",
        "import": "peer.cli.transfer:import_files",
        "follow": "peer.cli.follow:follow",
        "settle": "peer.cli.items:settle",
        "merge": "peer.cli.items:merge",
        "rename": "peer.cli.items:rename",
        "undo": "peer.cli.enter:undo",
        "export": "peer.cli.transfer:export",
        "shared": "peer.cli.sharing:shared",
    },
    "Your swarm": {
        "invite": "peer.cli.members:invite",
        "invites": "peer.cli.members:invites",
        "members": "peer.cli.members:members",
        "activity": "peer.cli.browse:activity",
        "trust": "peer.cli.members:trust",
        "nickname": "peer.cli.members:nickname",
        "admin": "peer.cli.members:admin",
        "remove": "peer.cli.members:remove",
        "publish": "bootstrap.cli.publish:publish",
        "terms": "peer.cli.terms:terms",
        "keep": "peer.cli.swarm:keep",
        "leave": "peer.cli.swarm:leave",
    },
    "Many peers": {
        "demo": "bootstrap.cli.cluster:demo",
        "cluster": "bootstrap.cli.cluster:cluster",
        "simulate": "bootstrap.cli.simulate:simulate",
        "reproduce": "bootstrap.cli.reproduce:reproduce",
        "communities": "bootstrap.cli.communities:communities",
    },
}
_COMMANDS = {name: place for section in SECTIONS.values() for name, place in section.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, name = _COMMANDS[cmd_name].split(":")
        command: click.Command = getattr(importlib.import_module(module), name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            commands = [(name, self.get_command(ctx, name)) for name in names]
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{n:<11}", c.get_short_help_str(64)) for n, c in commands if c]
                )


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog='Completion: eval "$(_SWARMIX_COMPLETE=bash_source swarmix)", or zsh_source.',
)
@click.version_option(package_name="swarmix")
def swarmix() -> None:
    """Recommendations with no central server."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal may lack a title's letters
    try:
        swarmix(prog_name="swarmix")
    except (SwarmixError, OSError) as error:
        say(f"Error: {error}", err=True)
        sys.exit(1)
