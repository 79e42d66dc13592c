import importlib
import tempfile
from pathlib import Path

import click
import uvloop

from benchmarks.common import Row
from peer.cli.output import emit_json, json_option, say, table

SECTIONS = ("serving", "owner", "scaling", "tree", "cluster")


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(SECTIONS))
@click.option(
    "--data",
    envvar="SWARMIX_TEST_DATA",
    required=True,
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The folder that holds ml-100k, ml-1m and ml-latest-small.",
)
@json_option
def main(sections: tuple[str, ...], data: Path, as_json: bool) -> None:
    """Time the named sections, or all. Needs wrk, and a machine with nothing else to do."""
    rows: list[Row] = []

    async def run(section: str, folder: Path) -> None:
        async for row in importlib.import_module(f"benchmarks.{section}").measure(data, folder):
            say(f"{row.work}: {row.measured}", err=True)
            rows.append(row)

    for section in sections or SECTIONS:
        with tempfile.TemporaryDirectory() as folder:
            uvloop.run(run(section, Path(folder)))
    if as_json:
        return emit_json([row._asdict() for row in rows])
    verdicts = {True: "met", False: "MISSED", None: ""}
    headers = ["Work", "Measured", "Reference", "Target", ""]
    return table(headers, [(*row[:-1], verdicts[row.met]) for row in rows])


main(prog_name="scripts/bench")
