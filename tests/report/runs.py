"""What a training run leaves beside its trace."""

import json

import pandas as pd

HOSTILE = "</script><b>x"


def trained(folder, epochs=5, classes=None):
    folder.mkdir(exist_ok=True)
    metric = "accuracy" if classes else "mae"
    history = [{"epoch": e, "train_loss": 1 / e, "lr": 0.1} for e in range(1, epochs + 1)]
    for entry in history[::2]:
        entry |= {f"train_{metric}": 0.1 * entry["epoch"], f"test_{metric}": 0.25}
    metrics = {"model": "gpnn-pe", "data": "zinc", "history": history, "test": {metric: 0.25}}
    (folder / "metrics.json").write_text(json.dumps(metrics))
    if classes:
        points = {"x": range(2 * len(classes)), "y": 0.5, "label": 2 * classes}
        pd.DataFrame(points).to_csv(folder / "embeddings.csv", index=False)
    return folder
