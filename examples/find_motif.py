"""Trains on two FASTA files, and prints the windows that speak most for the first.

    python examples/find_motif.py bound.fa unbound.fa

Without files it uses generated DNA, half of which has a planted motif.
"""

import random
import sys
from collections import Counter

from structkern import KernelSearchCV, explain, read

WIDTH = 7


def generated():
    rng = random.Random(0)
    items = ["".join(rng.choices("ACGT", k=60)) for _ in range(200)]
    for number in range(100):
        start = rng.randrange(50)
        items[number] = items[number][:start] + "GATAAGC" + items[number][start:]
    return items, ["planted"] * 100 + ["background"] * 100


def either_strand(window):
    other = window[::-1].translate(str.maketrans("ACGT", "TGCA"))
    return " / ".join(sorted([window, other], reverse=True))


if len(sys.argv) == 3:
    data = read(*sys.argv[1:], label="filename")
    items, labels = data.items, data.labels
elif len(sys.argv) == 1:
    items, labels = generated()
else:
    sys.exit(__doc__)

model = KernelSearchCV().fit(items, labels)
print(f"{model.best_params_['kernel']}: cross-validated accuracy {model.best_score_:.3f}")

chosen = [item for item, label in zip(items, labels, strict=True) if label == labels[0]][:200]
best = Counter(
    either_strand(window.parts)
    for item in chosen
    for window in explain(model, item, labels[0]).top_windows(WIDTH)
)
print(f"The top-scoring window of {len(chosen)} {labels[0]!r} sequences, on either strand:")
for window, count in best.most_common(8):
    print(f"{count:5}  {window}")
