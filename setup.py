"""Builds the Cython modules, the numerical ones once per instruction set."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

NATIVE = Path("structkern/_native")
GENERATED = Path("build/cython")
PORTABLE = [
    NATIVE / "cpu.pyx",
    NATIVE / "subtree_nodes.pyx",
    *sorted(Path("structkern/items").glob("*.pyx")),
]
SHARED_RUNTIME = "structkern._cython_runtime"  # memoryview support, compiled once for all
FLAGS = ["-O3", "-g0", "-ffp-contract=fast", "-fno-math-errno", "-fno-wrapv"]
FLAGS_PER_SOURCE = {"subtree": ["-funroll-loops"]}  # its hot loops are short and scalar

if sysconfig.get_platform().endswith("x86_64"):
    INSTRUCTION_SETS = {
        "sse2": [],
        "avx2": ["-mavx2", "-mfma"],
        "avx512": ["-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mfma"],
    }
else:
    INSTRUCTION_SETS = {"neon": []}


def extension(name, source, flags=()):
    return Extension(
        name,
        [str(source)],
        include_dirs=[str(NATIVE)],
        depends=[str(NATIVE / "lanes.h")],
        extra_compile_args=[*FLAGS, *flags],
    )


def variant(source, instruction_set):
    """The module ``<source>_<instruction set>``: one line that includes the source."""
    wrapper = GENERATED / f"{source.stem}_{instruction_set}.pyx"
    if not wrapper.exists():
        wrapper.parent.mkdir(parents=True, exist_ok=True)
        wrapper.write_text(f'include "{source.as_posix()}"\n')
    flags = INSTRUCTION_SETS[instruction_set] + FLAGS_PER_SOURCE.get(source.stem, [])
    return extension(f"structkern._native.{wrapper.stem}", wrapper, flags)


class ParallelBuild(build_ext):
    def finalize_options(self):
        self.parallel = self.parallel or os.cpu_count()
        super().finalize_options()


extensions = [Extension(SHARED_RUNTIME, [], extra_compile_args=["-O2", "-g0"])]
extensions += [extension(".".join(source.with_suffix("").parts), source) for source in PORTABLE]
extensions += [
    variant(source, instruction_set)
    for source in sorted(NATIVE.glob("*.pyx"))
    if source not in PORTABLE
    for instruction_set in INSTRUCTION_SETS
]

setup(
    cmdclass={"build_ext": ParallelBuild},
    ext_modules=cythonize(
        extensions,
        build_dir=str(GENERATED),
        include_path=["."],
        shared_utility_qualified_name=SHARED_RUNTIME,
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
        },
    ),
)
