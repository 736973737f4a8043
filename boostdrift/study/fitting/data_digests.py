"""Whether these libraries would make a project's data differently."""

from boostdrift.data.generators import generate
from boostdrift.data.splits import Draw, draw_sample
from boostdrift.data.table import Table
from boostdrift.study.fitting.fit import Context
from boostdrift.study.fitting.messages import DataJob
from boostdrift.support import archive


def run_data(job: DataJob, table: Table, _context: Context) -> dict[str, str]:
    """Digests of what this environment's NumPy and scikit-learn would make."""
    draw = Draw(train_rows=1, noise_columns=1) if table.schema.classes is None else Draw()
    draws = [draw, Draw(validation=True)] if job.rule.method != "none" else []
    return {
        "generated": generate(job.generated).digest if job.generated else table.digest,
        "split": archive.digest([draw_sample(table, job.rule, each) for each in draws]),
    }
