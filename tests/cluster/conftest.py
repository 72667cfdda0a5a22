import logging

import pytest

from tests.support.corpus import shrink
from tokstudio.cluster import reader
from tokstudio.dataset import cluster


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """Of a cluster whose workers are threads of this process, and so see what a test patches."""
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=2,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path_factory.mktemp("dask"),
        memory_limit=0,
        silence_logs=logging.CRITICAL,
    ) as local:
        yield local.scheduler_address


@pytest.fixture
def small(monkeypatch):
    """Sets the sizes of blocks and portions, so that small files are divided many times."""

    def set_sizes(block, least):
        shrink(monkeypatch, BLOCK_BYTES=block, LARGE_BYTES=block // 2)
        for module in (reader, cluster):
            monkeypatch.setattr(module, "LEAST_BYTES", least)

    return set_sizes
