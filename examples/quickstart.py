"""Train and score a string, a tree and a set classifier, all on generated data."""

import random

from structkern import KernelSVC, Tree

rng = random.Random(0)


def dna(label):
    """Random DNA; one class holds a TATA box somewhere."""
    letters = "".join(rng.choices("ACGT", k=30))
    at = rng.randrange(30)
    return (
        letters[:at]
        + ("TATAAAAGGC" if label else "".join(rng.choices("ACGT", k=10)))
        + letters[at:]
    )


def formula(label, depth=3):
    """A random formula; one class tends to add products, the other to multiply sums."""
    if depth == 0:
        return Tree("variable", [rng.choice("xyz")])
    usual = "+*"[(depth + label) % 2]
    operator = usual if rng.random() < 0.7 else rng.choice("+*")
    return Tree(operator, [formula(label, depth - 1) for _ in range(2)])


def basket(label):
    """Eight of forty products; the classes favour different ends of the shop."""
    return {f"product {number}" for number in rng.sample(range(10 * label, 30 + 10 * label), 8)}


for name, generate in ("strings", dna), ("trees", formula), ("sets", basket):
    labels = [number % 2 for number in range(600)]
    items = [generate(label) for label in labels]
    model = KernelSVC().fit(items[:400], labels[:400])
    print(f"{name:8} accuracy {model.score(items[400:], labels[400:]):.3f}  {model.kernel_}")
