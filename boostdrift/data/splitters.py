"""The rows that scikit-learn's splitters choose, without scikit-learn.

It and SciPy would be most of an installation, and the host needs nothing else of them. Tests hold
each function to the splitter that it names.
"""

from math import ceil

import numpy as np

from boostdrift.support.archive import Array


def split_by_class(labels: Array, share: float, seed: int) -> tuple[Array, Array]:
    """The kept and the held rows of `StratifiedShuffleSplit`."""
    codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)[1:]
    held_count = ceil(len(labels) * share)
    if len(labels) - held_count < len(sizes):
        raise ValueError(f"a share of {share} leaves fewer rows than the {len(sizes)} classes")
    random = np.random.RandomState(seed)
    kept_sizes = _apportion(sizes, len(labels) - held_count, random)
    held_sizes = _apportion(sizes - kept_sizes, held_count, random)
    classes = np.split(np.argsort(codes, kind="stable"), np.cumsum(sizes)[:-1])
    kept, held = [], []
    for rows, kept_size, held_size in zip(classes, kept_sizes, held_sizes, strict=True):
        shuffled = rows[random.permutation(len(rows))]
        kept.append(shuffled[:kept_size])
        held.append(shuffled[kept_size : kept_size + held_size])
    return random.permutation(np.concatenate(kept)), random.permutation(np.concatenate(held))


def split_by_group(groups: Array, share: float, seed: int) -> tuple[Array, Array]:
    """The kept and the held rows of `GroupShuffleSplit`."""
    names, codes = np.unique(groups, return_inverse=True)
    held_count = ceil(len(names) * share)
    if held_count >= len(names):
        raise ValueError(f"a share of {share} takes all {len(names)}")
    is_held = np.isin(codes, np.random.RandomState(seed).permutation(len(names))[:held_count])
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)


def folds_in_order(rows: int, count: int) -> Array:
    """Each row's fold under `KFold`."""
    if rows < count:
        raise ValueError(f"there are {rows} rows")
    sizes = rows // count + (np.arange(count) < rows % count)
    return np.repeat(np.arange(count), sizes)


def folds_by_class(labels: Array, count: int) -> Array:
    """Each row's fold under `StratifiedKFold`."""
    _, first_rows, codes, sizes = np.unique(labels, True, True, True)
    if sizes.max() < count:
        raise ValueError(f"the largest class has {sizes.max()} rows")
    folds, dealt = np.empty(len(labels), int), 0
    # The rows are dealt out to the folds in turn, one class after another.
    for code in np.argsort(first_rows):
        folds[codes == code] = np.sort(np.arange(dealt, dealt + sizes[code]) % count)
        dealt += sizes[code]
    return folds


def folds_by_group(groups: Array, count: int) -> Array:
    """Each row's fold under `GroupKFold`, which gives the largest groups out first."""
    codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)[1:]
    if len(sizes) < count:
        raise ValueError(f"there are {len(sizes)} groups")
    fold_sizes, fold_of_group = np.zeros(count, int), np.empty(len(sizes), int)
    for group in np.argsort(sizes, kind="stable")[::-1]:
        fold_of_group[group] = np.argmin(fold_sizes)
        fold_sizes[fold_of_group[group]] += sizes[group]
    return np.asarray(fold_of_group[codes])


def _apportion(sizes: Array, total: int, random: np.random.RandomState) -> Array:
    """Whole shares of `total` by the largest remainders, with ties drawn by lot."""
    exact = sizes / sizes.sum() * total
    shares = np.floor(exact).astype(int)
    remainders = exact - shares
    for remainder in np.unique(remainders)[::-1]:
        lacking = total - shares.sum()
        if lacking <= 0:
            break
        tied = np.flatnonzero(remainders == remainder)
        shares[random.choice(tied, size=min(len(tied), lacking), replace=False)] += 1
    return np.asarray(shares)
