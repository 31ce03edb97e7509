"""A copy names the machine that wrote it, so that a withdrawal can tell which are beyond its reach."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.add_column("copies", sa.Column("machine", sa.Text(), server_default="", nullable=False))
    op.drop_constraint("copies_pkey", "copies")
    op.create_primary_key("copies_pkey", "copies", ["kind", "location", "release", "revision", "machine"])
