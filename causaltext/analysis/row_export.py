"""What `--export-rows` keeps of each text: where it stood, its features, and its part in each estimate."""

from collections.abc import Mapping

import numpy as np

from causaltext.analysis.estimate import Estimated
from causaltext.analysis.prepare import Prepared


def exported_columns(prepared: Prepared, results: Mapping[str, Estimated | str]) -> dict[str, np.ndarray]:
    """A feature's columns are named `kind/feature`. A row that was not compared has NaN in its fit."""
    rows = prepared.corpus.rows
    read = rows.positions().to_numpy()
    labels = np.concatenate([table.index.to_numpy() for _, table in rows.tables])
    positions = np.concatenate([np.arange(len(table)) for _, table in rows.tables])
    columns = {
        "file": np.array(rows.files(), dtype=object),
        "row": labels[read],
        "position": positions[read],
        "text": np.array([prose.text for prose in prepared.corpus.prose], dtype=object),
    }
    for name, result in results.items():
        columns[f"value/{name}"] = prepared.measured[name].values
        for kind, values in ({} if isinstance(result, str) else result.by_row).items():
            columns[f"{kind}/{name}"] = np.full(len(read), np.nan)
            columns[f"{kind}/{name}"][prepared.design.compared(name)] = values
    return columns
