"""Draws the README's picture, explanations.svg, from generated data: python docs/make_picture.py"""

import random
import re
from pathlib import Path

from structkern import GappedKmerKernel, KernelSVC, explain

rng = random.Random(0)


def dna(motif=""):
    letters = "".join(rng.choices("ACGT", k=72))
    start = rng.randrange(10, 50)
    return letters[:start] + motif + letters[start + len(motif) :]


def question(asks_where):
    word = "where" if asks_where else rng.choice(["when", "why", "how"])
    noun, verb = rng.choice(["cat", "river", "train"]), rng.choice(["sleep", "turn", "stop"])
    subject = f"(NP (DT the) {rng.choice(['', '(JJ old)', '(JJ slow)'])} (NN {noun}))"
    return f"(SBARQ (WHADVP (WRB {word})) (SQ (VBZ does) {subject} (VP (VB {verb}))) (. ?))"


def drawing(model, item):
    html = explain(model, item, True)._repr_html_()
    return re.sub("<title>.*?</title>", "", re.search("<svg.*</svg>", html)[0])


labels = [True, False] * 400
sequences = [dna("TGACTCAGCA" * label) for label in labels]
motif = KernelSVC(GappedKmerKernel(8, 5, normalize=True)).fit(sequences, labels)
place = KernelSVC(C=10).fit([question(label) for label in labels], labels)
panels = [
    ("Which letters make this sequence bound?", drawing(motif, dna("TGACTCAGCA"))),
    ("Which nodes make this a question about a place?", drawing(place, question(True))),
]

top, shapes = 0, []
for title, svg in panels:
    shapes.append(f'<text x="16" y="{top + 26}" font-size="15" fill="#111">{title}</text>')
    shapes.append(f'<g transform="translate(12 {top + 38})">{svg}</g>')
    top += 44 + int(re.search(r'height="(\d+)"', svg)[1])
Path(__file__).with_name("explanations.svg").write_text(
    f'<svg xmlns="http://www.w3.org/2000/svg" width="880" height="{top + 10}" '
    f'font-family="sans-serif"><rect width="100%" height="100%" fill="#fff"/>'
    f"{''.join(shapes)}</svg>\n"
)
