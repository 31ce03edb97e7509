"""A run's cases hold what a leaderboard needs of their verdicts and responses."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

_FILL = """
    UPDATE run_cases SET met = verdicts.met, outcome = responses.outcome,
        characters = responses.characters, cost = responses.cost
    FROM run_cases linked JOIN responses ON responses.id = linked.response_id
        LEFT JOIN verdicts ON verdicts.id = linked.verdict_id
    WHERE (linked.run_id, linked.version_id, linked.repeat)
        = (run_cases.run_id, run_cases.version_id, run_cases.repeat)
"""


def upgrade() -> None:
    op.add_column("run_cases", sa.Column("met", sa.ARRAY(sa.Boolean()), nullable=True))
    op.add_column("run_cases", sa.Column("outcome", sa.Text(), nullable=True))
    op.add_column("run_cases", sa.Column("characters", sa.Integer(), nullable=True))
    op.add_column("run_cases", sa.Column("cost", sa.Double(), nullable=True))
    op.execute(_FILL)
    # The update scatters each run's rows.
    op.execute("CLUSTER run_cases USING run_cases_pkey")
    op.execute("ANALYZE run_cases")
