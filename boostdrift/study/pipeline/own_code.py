"""The project's own files, any of which a team's estimator or metric may use."""

from collections.abc import Iterable
from os.path import isfile
from pathlib import Path

from boostdrift.settings.project import Project
from boostdrift.study.pipeline.libraries import uses_project_files
from boostdrift.support import layout
from boostdrift.support.files import cache_folder, file_digest, text_digest
from boostdrift.support.listing import Listing, is_excluded
from boostdrift.support.trees import Tree

# The pipeline follows these in other ways, or they are for people alone.
NOT_CODE = (".*", "/params.yaml", "/dvc.*", "/requirements*.txt", "*.dvc", "*.md", "*.log")


def project_tree() -> Tree:
    """Every file but the pipeline's outputs. A team may keep modules beside those."""
    listing = Listing(Path.cwd(), ".", (), [cache_folder("").resolve()])
    listing.add_folder(Path.cwd())
    outputs = [f"/{path}" for path in layout.OUTPUTS]
    files = {
        name: path
        for name, path in listing.files.items()
        if name.endswith(".py") or not is_excluded(name, outputs, ".")
    }
    return Tree(files, Path.cwd(), links={k: v for k, v in listing.links.items() if k in files})


def project_digest(project: Project, ids: Iterable[str]) -> str:
    """Empty unless one of these cases uses the project's files."""
    cases = (project.all_cases[case_id] for case_id in ids)
    if not any(uses_project_files(x, " ".join(x.metrics[:1]), isfile) for x in cases):
        return ""
    tree = project_tree()
    passed_over = [*NOT_CODE, *(f"/{table.file}" for table in project.params.read.values())]
    names = (x for x in tree.files if x not in tree.links and not is_excluded(x, passed_over, "."))
    return text_digest({name: file_digest(tree.files[name]) for name in names})[:12]
