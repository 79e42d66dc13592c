"""A cluster's usual pace suits the machine."""

import pytest

from bootstrap.cluster import capacity


@pytest.mark.parametrize(
    ("system", "cores", "interval"), [("linux", 2, 4.71), ("linux", 10, 0.94), ("darwin", 10, 5.66)]
)
def test_only_macos_holds_many_cores_back_to_spare_its_ports(monkeypatch, system, cores, interval):
    monkeypatch.setattr(capacity, "cpu_count", lambda: cores)
    monkeypatch.setattr(capacity.sys, "platform", system)
    assert capacity.usual_interval(943) == pytest.approx(interval, abs=0.011)
