"""A tree kernel whose words match softly, plus sentence vectors, on generated questions.

For real text, take ``Similarity.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")``, and
sentence vectors from any encoder.
"""

import numpy as np

from structkern import KernelSVC, LinearKernel, PartialTreeKernel, Similarity, Tree

rng = np.random.default_rng(0)
NOUNS = {
    "place": ["city", "river", "island", "town", "lake", "valley"],
    "person": ["poet", "king", "actor", "writer", "queen", "singer"],
}
centres = {topic: rng.normal(size=30) for topic in NOUNS}
vectors = {word: rng.normal(size=30) for word in ["which", "did", "the", "love"]}
vectors |= {noun: rng.normal(centres[topic], 0.5) for topic in NOUNS for noun in NOUNS[topic]}


def question(nouns):
    """Its class is the topic of the noun after "which"."""
    topics = rng.choice(list(NOUNS), 2)
    asked, other = (rng.choice(NOUNS[topic][nouns]) for topic in topics)
    words = ["which", asked, "did", "the", other, "love"]
    tree = Tree.from_heads(words, [2, 6, 6, 5, 6, 0], shape="word")
    return {"tree": tree, "vector": np.mean([vectors[word] for word in words], axis=0)}, topics[0]


train, labels = zip(*(question(slice(0, 3)) for _ in range(200)), strict=True)
test, truth = zip(*(question(slice(3, 6)) for _ in range(200)), strict=True)  # all nouns are new

exact = PartialTreeKernel(0.8, 0.6, normalize=True).on("tree")
soft = PartialTreeKernel(0.8, 0.6, similarity=Similarity.from_vectors(vectors), normalize=True)
both = soft.on("tree") + 0.5 * LinearKernel(normalize=True).rbf().on("vector")
scores = [KernelSVC(kernel, C=10).fit(train, labels).score(test, truth) for kernel in (exact, both)]
print("Exact matching gets {:.2f} right. With vectors: accuracy {:.2f}".format(*scores))
