"""Quality studies and the audit. Only raters' notes are text."""

from sqlalchemy import (
    BigInteger,
    Column,
    Date,
    ForeignKey,
    ForeignKeyConstraint,
    Identity,
    Index,
    Integer,
    Table,
    Text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from .accounts import accounts
from .base import Moment, metadata, stamped
from .cases import case_versions, cases
from .evaluations import run_cases, verdicts


def _of_item() -> tuple[Column[int], Column[int], ForeignKeyConstraint]:
    return (
        Column("study_id", BigInteger, primary_key=True),
        Column("position", Integer, primary_key=True),
        ForeignKeyConstraint(["study_id", "position"], ["study_items.study_id", "study_items.position"]),
    )


# A study has no name, which could give the model away.
studies = Table(
    "studies",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column("release", Text),
    Column("population", Integer, nullable=False),
    Column("size", Integer, nullable=False),
    Column("seed", Integer, nullable=False),
    Column("stratum", Text, nullable=False),
    Column("judges", ARRAY(Text), nullable=False),
    Column("grading", Text),
    stamped(),
    Column("closed_at", Moment),
    Column("language", Text),
)

study_raters = Table(
    "study_raters",
    metadata,
    Column("study_id", ForeignKey(studies.c.id), primary_key=True),
    Column("account_id", ForeignKey(accounts.c.id), primary_key=True),
)

study_items = Table(
    "study_items",
    metadata,
    Column("study_id", ForeignKey(studies.c.id), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("version_id", ForeignKey(case_versions.c.id), nullable=False),
    # It names the response too. Null in a study of cases alone.
    Column("verdict_id", ForeignKey(verdicts.c.id)),
    Column("questions", Integer, nullable=False),
)

study_ratings = Table(
    "study_ratings",
    metadata,
    *_of_item(),
    Column("account_id", ForeignKey(accounts.c.id), primary_key=True),
    # A number for each question's key.
    Column("answers", JSONB, nullable=False),
    Column("answered", Integer, nullable=False),
)

# Erasable.
study_notes = Table(
    "study_notes",
    metadata,
    *_of_item(),
    Column("account_id", ForeignKey(accounts.c.id), primary_key=True),
    Column("note", Text, nullable=False),
)

study_rulings = Table(
    "study_rulings",
    metadata,
    *_of_item(),
    Column("question", Text, primary_key=True),
    Column("answer", Integer, nullable=False),
    Column("account_id", ForeignKey(accounts.c.id), nullable=False),
)

# Finds the jury's marks on a response, whichever run has them.
Index("run_cases_juried_idx", run_cases.c.response_id, postgresql_where=run_cases.c.ratings.is_not(None))

# Every case that has had its one chance of an audit. Those that were drawn are in `second_looks`.
audit_pool = Table(
    "audit_pool",
    metadata,
    Column("case_id", ForeignKey(cases.c.id), primary_key=True),
    # The Monday of the week in which the agents wrote it.
    Column("week", Date, nullable=False),
)
