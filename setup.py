"""Builds the Cython modules, the numerical ones once per instruction set."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

NATIVE = Path("structkern/_native")
PORTABLE = {
    "cpu",
    "features",
    "position_trie",
    "subtree_nodes",
    "tables",
    "tree_losses",
}  # of its sources, those built only once
SHARED_RUNTIME = "structkern._cython_runtime"  # memoryview support, compiled once for all
FLAGS = ["-O3", "-g0", "-ffp-contract=fast", "-fno-math-errno", "-fno-wrapv"]
if "-O0" in os.environ.get("CFLAGS", "").split():  # a quick build, to debug or to check packaging
    FLAGS.remove("-O3")
# The hot loops of these have short bodies.
UNROLLED = {"counts", "subtree", "window_profile", "window_sweep"}

if sysconfig.get_platform().endswith("x86_64"):
    INSTRUCTION_SETS = {
        "sse2": [],
        "avx2": ["-mavx2", "-mfma"],
        "avx512": ["-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mfma"],
    }
else:
    INSTRUCTION_SETS = {"neon": []}


def extension(source):
    """The extension module of one Cython source."""
    return Extension(
        ".".join(source.with_suffix("").parts),
        [str(source)],
        include_dirs=[str(NATIVE)],
        depends=[str(header) for header in NATIVE.glob("*.h")],
        extra_compile_args=FLAGS + (["-funroll-loops"] if source.stem in UNROLLED else []),
    )


def variant(module, instruction_set):
    """The same C code again, as the module ``<name>_<instruction set>``."""
    name, code = module.name.rpartition(".")[2], Path(module.sources[0])
    wrapper = code.with_name(f"{name}_{instruction_set}.c")
    if not wrapper.exists():
        wrapper.write_text(f'#define PyInit_{name} PyInit_{wrapper.stem}\n#include "{code.name}"\n')
    return Extension(
        f"{module.name}_{instruction_set}",
        [str(wrapper)],
        include_dirs=module.include_dirs,
        depends=[*module.depends, str(code)],
        extra_compile_args=module.extra_compile_args + INSTRUCTION_SETS[instruction_set],
    )


class ParallelBuild(build_ext):
    def finalize_options(self):
        self.parallel = self.parallel or os.cpu_count()
        super().finalize_options()


sources = sorted(Path("structkern").rglob("*.pyx"))
numerical = {
    extension(path).name for path in sources if path.parent == NATIVE and path.stem not in PORTABLE
}
modules = cythonize(
    [Extension(SHARED_RUNTIME, [], extra_compile_args=FLAGS), *map(extension, sources)],
    build_dir="build/cython",
    include_path=["."],
    shared_utility_qualified_name=SHARED_RUNTIME,
    compiler_directives={
        "language_level": 3,
        "boundscheck": False,
        "wraparound": False,
        "initializedcheck": False,
        "cdivision": True,
    },
)
extensions = [module for module in modules if module.name not in numerical]
extensions += [
    variant(module, instruction_set)
    for module in modules
    if module.name in numerical
    for instruction_set in INSTRUCTION_SETS
]

setup(cmdclass={"build_ext": ParallelBuild}, ext_modules=extensions)
