import numpy as np

from causaltext.base.parallel import in_parallel


def test_large_arrays_reach_the_workers_although_the_temporary_path_is_not_ascii(
    tmp_path, monkeypatch, two_cores
):
    (tmp_path / "Büro").mkdir()
    monkeypatch.setenv("JOBLIB_TEMP_FOLDER", str(tmp_path / "Büro"))
    assert list(in_parallel(len, [(np.ones(2_000_000),)] * 2)) == [2_000_000] * 2
