"""A study can be drawn from one language, for raters who read only that."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.add_column("studies", sa.Column("language", sa.Text()))
