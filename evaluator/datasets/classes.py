"""Which of a source's classes are cracks."""

from collections import Counter
from collections.abc import Collection

from evaluator.datasets.labels import Labels
from evaluator.datasets.source import Source
from evaluator.errors import DataError, Remarks
from evaluator.text import folded


def crack_classes(source: Source, labels: Labels, remarks: Remarks) -> set[str]:
    """The chosen classes; else the one called crack; else the only one."""
    used = Counter(mark.name for each in labels.readable().values() for mark in each.marks)
    known = labels.declared.union(used)
    alike = {name for name in known if "crack" in name}
    if source.classes:
        cracks = set(map(folded, source.classes))
        if used and not cracks & known:
            raise DataError(f"{source.path}: has no class {min(cracks)!r}, only {_listed(known, used)}")
        if used and cracks - known:
            remarks.notes.append(f"{source.path}: has no class {min(cracks - known)!r}")
    elif alike and alike <= {"crack", "cracks"}:
        cracks = alike
    elif len(known) < 2 or (len(used) == 1 and alike <= used.keys()):
        cracks = set(used)
    else:
        raise DataError(
            f"{source.path}: has the classes {_listed(known, used)}; name those that are cracks, "
            f"as in --set 'labels.classes=[\"{max(alike or known)}\"]'"
        )
    remarks.notes += [
        f"{source.path}: {count} boxes of class {name!r} are not cracks"
        for name, count in used.items()
        if name not in cracks
    ]
    return cracks


def _listed(names: Collection[str], used: Counter[str]) -> str:
    return ", ".join(f"{name!r} ({used[name]} boxes)" for name in sorted(names))
