"""A kernel of your own, from its definition to a saved model. The sequences are generated."""

import random
from collections import Counter

from structkern import FeatureKernel, KernelSVC, evaluate, feature_weights, load, save
from structkern.testing import check_kernel


class SpacedPairs(FeatureKernel):
    """Counts the pairs of letters that are ``distance`` apart."""

    def __init__(self, distance=3, *, normalize=False):
        self.distance, self.normalize = distance, normalize

    def features(self, item):
        return Counter(zip(item, item[self.distance :], strict=False))


random.seed(0)
labels = ["plain", "spaced"] * 100
pieces = {"plain": ["....", "L...", "..K."], "spaced": ["....", "L..K"]}
sequences = [
    "".join(random.choice("AGSTV") if c == "." else c for c in "".join(random.choices(own, k=9)))
    for own in map(pieces.get, labels)
]

kernel = SpacedPairs(normalize=True)
check_kernel(kernel, sequences[:30])
print("accuracy", round(evaluate(KernelSVC(kernel), sequences, labels).scores["accuracy"], 3))

save(KernelSVC(kernel).fit(sequences, labels), "spaced.skm")
weights = feature_weights(load("spaced.skm", kernels=[SpacedPairs]), "spaced")
print("the strongest pair is", max(weights, key=weights.get))
