"""Bayesian optimisation over protein variants, with a decay fitted by marginal likelihood.

    python examples/protein_design.py gb1.train.tsv

takes a table of fitness and sequence, such as the GB1 variants of Wu et al. (2016). Without one,
the variants are generated.
"""

import sys

import numpy as np
from scipy.stats import spearmanr
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import WhiteKernel

from structkern import AllSubsequenceKernel, Similarity, as_items, read

rng = np.random.default_rng(0)
if len(sys.argv) > 1:
    data = read(sys.argv[1])
    variants, fitness = as_items(data.items), np.array(data.labels, float)
else:
    sites = rng.choice(list("AVILDEKR"), (600, 4))
    variants = as_items("MQYK{}LNG{}TLKG{}TTTE{}VDAA".format(*own) for own in sites)
    fitness = np.isin(sites, list("AVIL")) @ [2, 1, -1, 0.5] + rng.normal(0, 0.2, len(sites))

start = AllSubsequenceKernel("auto", similarity=Similarity.blosum62(), normalize=True)
kernel = 1.0 * start.calibrate(variants).for_gaussian_process() + WhiteKernel(0.1, (1e-2, 1))
measured = rng.choice(len(variants), 80, replace=False)
for round in range(1, 4):
    process = GaussianProcessRegressor(kernel, normalize_y=True)
    mean, spread = process.fit(variants[measured], fitness[measured]).predict(variants, True)
    rest = np.setdiff1d(range(len(variants)), measured)
    measured = np.r_[measured, rest[np.argsort(-(mean + 2 * spread)[rest])[:10]]]
    print(
        f"Round {round}: decay {process.kernel_.k1.k2.kernel.decay:.3f}, "
        f"Spearman {spearmanr(mean[rest], fitness[rest])[0]:.2f} on the unmeasured; "
        f"the best so far is {fitness[measured].max():.2f} of {fitness.max():.2f}"
    )
