#!/usr/bin/env python3
"""Checks a finished run's scores against scikit-learn, and its event files with TensorBoard's own reader."""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
from sklearn import metrics
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def score_error(run: Path) -> float:
    """The largest difference from what scikit-learn makes of the pairs that confusion.txt counts."""
    ours = json.loads((run / "metrics.json").read_text())
    labels = range(len(ours["classes"]))
    counts = np.loadtxt((run / "confusion.txt").read_bytes().splitlines()[-len(labels) :], dtype=int)[:, 1:]
    truths, predictions = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), len(labels))
    errors = [ours["accuracy"] - metrics.accuracy_score(truths, predictions)]
    for name, score in {
        "precision": metrics.precision_score,
        "recall": metrics.recall_score,
        "f1": metrics.f1_score,
        "iou": metrics.jaccard_score,
    }.items():
        each = score(truths, predictions, labels=labels, average=None, zero_division=0)
        errors += [row[name] - theirs for row, theirs in zip(ours["classes"], each, strict=True)]
        errors.append(ours["macro"][name] - score(truths, predictions, average="macro", zero_division=0))
    return float(np.abs(errors).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    run = parser.parse_args().run
    events = EventAccumulator(str(run)).Reload()
    steps = [point.step for point in events.Scalars("loss/total")]
    one_curve = steps == sorted(set(steps))
    error = score_error(run)
    tags = {kind: len(events.Tags()[kind]) for kind in ("scalars", "histograms", "images")}
    print(json.dumps({"score_error": error, "points": len(steps), "one_curve": one_curve, **tags}))
    sys.exit(not (error < 1e-12 and one_curve and all(tags.values())))


if __name__ == "__main__":
    main()
