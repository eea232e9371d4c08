"""The benchmarks. A case is a module in `cases/` with a docstring and a function `run(bench)`."""
