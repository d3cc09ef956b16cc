"""How well ``KernelSearchCV()`` does with its defaults: ``python -m benchmarks.accuracy``."""

import sys
import time

import numpy as np
from sklearn.metrics import get_scorer
from sklearn.model_selection import StratifiedKFold

from structkern import KernelSearchCV

from .harness import table

TASKS = {
    "splice": ("strings", "accuracy", 0.96),
    "EP300": ("strings", "roc_auc", 0.987),
    "CTCF": ("strings", "roc_auc", 0.965),
    "sms": ("strings", "accuracy", 0.984),
    "trec": ("trees", "accuracy", 0.895),
    "trec_grct": ("trees", "accuracy", 0.89),
}


def splits(name, folder):
    """Pairs of (items, labels) to train and to test on: five outer folds, or the two files."""
    if name in ("splice", "sms"):
        labels, items = (np.array(column, object) for column in table(f"{folder}/{name}.tsv"))
        for parts in StratifiedKFold(5, shuffle=True, random_state=0).split(items, labels):
            yield [(items[part], labels[part]) for part in parts]
    else:
        tables = [table(f"{folder}/{name}.{part}.tsv") for part in ("train", "test")]
        tidy = str.upper if folder == "strings" else str  # case leaks the label of this DNA
        yield [(list(map(tidy, items)), labels) for labels, items in tables]


print("| Data | Measure | Score | Floor | Seconds per search | Choice |\n|---|---|---|---|---|---|")
missed = False
for name in sys.argv[1:] or TASKS:
    folder, measure, floor = TASKS[name]
    scores, seconds = [], []
    for train, test in splits(name, folder):
        start = time.perf_counter()
        search = KernelSearchCV().fit(*train)
        seconds.append(time.perf_counter() - start)
        scores.append(get_scorer(measure)(search, *test))
    choice = f"`{search.best_params_['kernel']}`, C = {search.best_params_['C']}"
    cells = f"`{name}`", measure, f"{np.mean(scores):.4f}", floor, f"{np.mean(seconds):.0f}", choice
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    missed |= np.mean(scores) < floor
sys.exit(1 if missed else 0)
