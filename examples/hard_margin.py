"""Draw the widest street between two generated clouds of points, into hard_margin.png."""

import matplotlib.pyplot as plt
import numpy as np

from structkern import KernelSVC, LinearKernel

rng = np.random.default_rng(3)
labels = np.repeat([-1, 1], 30)
points = rng.normal(size=(60, 2)) + np.outer(labels, [2.4, 1.4])

model = KernelSVC(LinearKernel(), C=np.inf).fit(points, labels)
print(f"The street is {model.margin_[0]:.3f} wide and rests on {len(model.support_)} points")
print(
    f"w = {model.coef_[0]}, b = {model.intercept_[0]:.3f}, accuracy {model.score(points, labels)}"
)

x, y = np.meshgrid(np.linspace(-6, 6, 100), np.linspace(-4.5, 4.5, 100))
heights = model.decision_function(np.c_[x.ravel(), y.ravel()]).reshape(x.shape)

figure, axes = plt.subplots(layout="constrained")
axes.contourf(x, y, heights, [-1, 1], colors="0.92")
axes.contour(x, y, heights, [-1, 0, 1], colors="black", linestyles=["--", "-", "--"], linewidths=1)
for label, marker in (-1, "o"), (1, "^"):
    axes.scatter(*points[labels == label].T, marker=marker, label=f"class {label}")
axes.scatter(*model.support_vectors_.T, s=220, c="none", edgecolors="black", label="support vector")
axes.set(aspect="equal", title="The hard margin, on generated points")
axes.legend(loc="upper right")
figure.savefig("hard_margin.png", dpi=120)
