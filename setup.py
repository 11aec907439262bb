"""Builds the kernels. All else is in pyproject.toml."""

import os

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# Fused multiply-adds are off, because a window must subtract exactly the product that it added.
FLAGS = {"msvc": ["/O2", "/fp:precise"]}
GNU_FLAGS = ["-ffp-contract=off", "-Wno-sign-compare"]
if "-O" not in os.environ.get("CFLAGS", ""):  # these would override a level that the builder chose
    GNU_FLAGS += ["-O2", "-g0"]

DIRECTIVES = {
    # The kernels check their own indexes and divisors, and are saved through the estimators that hold them.
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
    # They are private, so their functions need no signatures, and without those compile in half the time.
    "binding": False,
    "emit_code_comments": False,
}
CORES = os.cpu_count() or 1


class Build(build_ext):
    def finalize_options(self):
        super().finalize_options()
        self.parallel = self.parallel or CORES

    def build_extension(self, extension):
        extension.extra_compile_args = FLAGS.get(self.compiler.compiler_type, GNU_FLAGS)
        super().build_extension(extension)


if __name__ == "__main__":  # Cython's worker processes may import this file
    kernels = Extension("*", ["streamfeat/_kernels/*.pyx"], include_dirs=["streamfeat/_kernels"])
    setup(
        ext_modules=cythonize([kernels], nthreads=CORES, compiler_directives=DIRECTIVES),
        cmdclass={"build_ext": Build},
    )
