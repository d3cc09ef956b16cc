"""Classify generated DNA, and lines of text that ship with Python."""

import argparse
import inspect
import math
import random
from pydoc_data.topics import topics

from sklearn.model_selection import train_test_split

from structkern import AllSubsequenceKernel, KernelSVC

rng = random.Random(0)


def mutate(sequence, rate):
    """Substitutions, insertions and deletions, so that positions no longer line up."""
    return "".join(
        "".join(rng.choices("ACGT", k=rng.randrange(3))) if rng.random() < rate else letter
        for letter in sequence
    )


def report(name, items, labels):
    train, test, y_train, y_test = train_test_split(items, labels, random_state=0)
    model = KernelSVC(C=10).fit(train, y_train)
    print(f"{name}: accuracy {model.score(test, y_test):.3f} with {model.kernel_}")


def lines(text):
    return rng.sample(sorted({line.strip() for line in text.split("\n") if len(line) > 40}), 300)


ancestors = {family: "".join(rng.choices("ACGT", k=150)) for family in ("red", "green", "blue")}
families = rng.choices(list(ancestors), k=300)
report("Generated gene families", [mutate(ancestors[family], 0.4) for family in families], families)

items = lines(topics["specialnames"]) + lines(inspect.getsource(argparse))
labels = ["manual"] * 300 + ["source"] * 300
report("Python's manual or source, by character", items, labels)
report("The same, by word", [item.split() for item in items], labels)

# Long sequences have values far beyond float64. Their logarithms are still exact.
genome = "".join(rng.choices("ACGT", k=10_000))
log_value = AllSubsequenceKernel().log_gram([genome], [mutate(genome, 0.1)])[0, 0]
print(f"Two generated genomes share about 10^{log_value / math.log(10):.0f} subsequences")
