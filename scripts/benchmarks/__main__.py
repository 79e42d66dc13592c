import importlib
import tempfile
import traceback
from pathlib import Path

import click
import uvloop

from bootstrap.lab.verdicts import Row, show
from peer.cli.output import json_option, say

SECTIONS = (
    "serving",
    "owner",
    "catalog",
    "asking",
    "friends",
    "idle",
    "scaling",
    "tree",
    "cluster",
)


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(SECTIONS))
@click.option(
    "--data",
    envvar="SWARMIX_TEST_DATA",
    required=True,
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The folder that holds ml-100k, ml-1m, ml-latest-small and ml-32m-titles.",
)
@json_option
def main(sections: tuple[str, ...], data: Path, as_json: bool) -> None:
    """Time the named sections, or all. Needs wrk, and a machine with nothing else to do."""
    rows: list[Row] = []

    async def run(section: str, folder: Path) -> None:
        async for row in importlib.import_module(f"benchmarks.{section}").measure(data, folder):
            say(f"{row.what}: {row.measured}", err=True)
            rows.append(row)

    failed = []
    for section in sections or SECTIONS:
        try:
            with tempfile.TemporaryDirectory() as folder:
                uvloop.run(run(section, Path(folder)))
        except Exception:  # the other sections take minutes, and are still wanted
            traceback.print_exc()
            failed.append(section)
    show(rows, as_json=as_json)
    if failed:
        raise click.ClickException(f"These sections did not finish: {', '.join(failed)}.")


if __name__ == "__main__":  # Dask's workers import this module too
    main(prog_name="scripts/bench")
