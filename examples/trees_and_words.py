"""Add a tree kernel to a word kernel, on generated sentences whose class needs both."""

import random
from pathlib import Path
from tempfile import TemporaryDirectory

from structkern import AllSubsetKernel, AllSubtreeKernel, KernelSearchCV, Tree, load, save

rng = random.Random(0)
VERBS = {"food": ["cooks", "tastes", "bakes"], "sport": ["kicks", "throws", "races"]}


def sentence():
    """The shape of the tree shows the mood, and the words show the topic."""
    mood, topic = rng.choice(["question", "statement"]), rng.choice(list(VERBS))
    subject = Tree("NP", rng.choice([["PRP"], ["DT", "NN"], ["DT", "JJ", "NN"]]))
    phrases = [subject, Tree("VP", ["VBZ", Tree("NP", ["DT", "NN"])])]
    tree = Tree("S", phrases[::-1] if mood == "question" else phrases)
    words = {rng.choice(VERBS[topic]), *rng.sample(["the", "a", "red", "old", "one", "it"], 3)}
    return {"tree": tree, "words": words}, f"{topic} {mood}"


records, labels = zip(*(sentence() for _ in range(400)), strict=True)
syntax = AllSubtreeKernel(0.4, normalize=True).on("tree")
words = AllSubsetKernel("auto", normalize=True).on("words")

search = KernelSearchCV(kernels=[syntax, words, syntax + words], Cs=[1])
search.fit(records[:300], labels[:300])
for name, score in zip(
    ["trees", "words", "both"], search.cv_results_["mean_test_score"], strict=True
):
    print(f"{name}: {score:.3f} by cross-validation")

with TemporaryDirectory() as folder:
    save(search, Path(folder, "sentences.skm"))
    model = load(Path(folder, "sentences.skm"))
print(f"The saved model has accuracy {model.score(records[300:], labels[300:]):.3f}")
