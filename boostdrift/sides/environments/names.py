"""Package names that need more than the resolver knows."""

from collections.abc import Collection
from functools import cache

from packaging.utils import canonicalize_name

# Two distributions of one import.
TWINS = {"xgboost-cpu": "xgboost"}
# What to import for a library, where that is not its name.
MODULES = {"scikit-learn": "sklearn.ensemble"}
# The libraries under a model, with the release to which the resolver may move one back at most.
# Each takes many minutes to compile, so none is built from source unless the project asks for it.
NUMERIC = {
    "numpy": "1.21", "scipy": "1.7", "pandas": "1.3", "pyarrow": "10", "scikit-learn": "1.0",
    "xgboost": "1.7", "xgboost-cpu": "1.7", "lightgbm": "3.3.5", "catboost": "1.2",
}  # fmt: skip


@cache
def library_name(package: str) -> str:
    name: str = canonicalize_name(package)
    return TWINS.get(name, name)


def displaced_twins(names: Collection[str]) -> set[str]:
    """Twins write the same files, so one that is merely a dependency gives way to a named one."""
    libraries = set(map(library_name, names))
    return {x for x in (*TWINS, *TWINS.values()) if library_name(x) in libraries and x not in names}
