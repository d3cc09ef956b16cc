"""``structkern fit --one-class``."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from ..io._options import Options
from ..learn._one_class import KernelOneClassSVM
from ._inputs import how_read, items_of
from ._kernels import read_for_kernels, similarity_of, unasked


def fit_one_class(
    paths: Sequence[str],
    nu: float | None,
    *,
    specs: Sequence[str],
    similarity: str | None,
    vectors: str | None,
    cache_size: float | None,
    jobs: int | None,
    device: str,
    **flags: Any,
) -> tuple[KernelOneClassSVM, int]:
    """The model, and the number of its training items."""
    reading = {each.name: flags.pop(each.name) for each in fields(Options) if each.name in flags}
    for name in [name for name, given in flags.items() if given][:1]:
        flag = "-C" if name == "Cs" else f"--{name.replace('_', '-')}"
        raise ValueError(f"{flag} needs labels, so it cannot go with --one-class")
    if len(set(specs)) > 1:
        raise ValueError("without labels there is no way to choose, so give --kernel once")
    options, soft = Options(**reading, needs_labels=False), similarity_of(similarity, vectors)
    data, kernels = read_for_kernels(paths, specs, soft, options, None)
    model: Any = KernelOneClassSVM(
        kernels[0] if kernels else unasked(data, soft),
        nu=nu or 0.5,
        cache_size=cache_size,
        n_jobs=jobs,
        device=device,
    ).fit(items_of(data))
    model.reading_ = how_read(data, options)
    return model, len(data)
