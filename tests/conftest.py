import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder that holds ml-100k and the other public data sets."""
    folder = os.environ.get("SWARMIX_TEST_DATA")
    if not folder:
        pytest.skip("set SWARMIX_TEST_DATA to a folder of data sets (see docs/development.md)")
    return Path(folder).resolve()
