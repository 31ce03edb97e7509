"""Evaluations. Responses and verdicts are named by what produced them, so that runs share them."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Identity,
    Integer,
    Table,
    Text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from .base import Moment, metadata, stamped
from .cases import case_versions, cases

models = Table(
    "models",
    metadata,
    # A hash of the three columns below.
    Column("id", Text, primary_key=True),
    Column("endpoint", Text, nullable=False),
    Column("served_as", Text, nullable=False),
    Column("revision", Text, nullable=False),
    stamped(),
)

responses = Table(
    "responses",
    metadata,
    # A hash of the model, the case and the request.
    Column("id", Text, primary_key=True),
    Column("model_id", ForeignKey(models.c.id), nullable=False),
    Column("case_id", ForeignKey(cases.c.id), nullable=False),
    Column("outcome", Text, nullable=False),
    Column("characters", Integer, nullable=False),
    Column("input_tokens", Integer, nullable=False),
    Column("output_tokens", Integer, nullable=False),
    # Dollars. Null when the model has no price.
    Column("cost", Double),
    Column("call_key", Text, nullable=False),
)

response_texts = Table(
    "response_texts",
    metadata,
    Column("response_id", ForeignKey(responses.c.id), primary_key=True),
    Column("case_id", ForeignKey(cases.c.id), nullable=False, index=True),
    Column("text", Text, nullable=False),
)

verdicts = Table(
    "verdicts",
    metadata,
    # A hash of the response, the criteria and the grading.
    Column("id", Text, primary_key=True),
    Column("response_id", ForeignKey(responses.c.id), nullable=False),
    # In the rubric's order.
    Column("met", ARRAY(Boolean), nullable=False),
    Column("votes", Integer, nullable=False),
    Column("call_keys", ARRAY(Text), nullable=False),
)

verdict_quotes = Table(
    "verdict_quotes",
    metadata,
    Column("verdict_id", ForeignKey(verdicts.c.id), primary_key=True),
    Column("case_id", ForeignKey(cases.c.id), nullable=False, index=True),
    # A list of sentences for each criterion.
    Column("quotes", JSONB, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    # A hash of all that defines the run. Starting it again continues this row.
    Column("key", Text, nullable=False, unique=True),
    Column("model_id", ForeignKey(models.c.id), nullable=False),
    Column("model", Text, nullable=False),
    Column("release", Text, nullable=False, index=True),
    # Empty for the whole release.
    Column("selection", JSONB, nullable=False),
    Column("open_book", Boolean, nullable=False),
    Column("repeats", Integer, nullable=False),
    # The answering prompt's version and token limit.
    Column("answering", JSONB, nullable=False),
    Column("judges", ARRAY(Text), nullable=False),
    # A hash of the judges' identities, their prompt and its mode. Only equal ones may be compared.
    Column("grading", Text, nullable=False),
    Column("cases", Integer, nullable=False),
    Column("graded", Integer, nullable=False, server_default="0"),
    # What this run paid for, over all its starts.
    Column("input_tokens", BigInteger, nullable=False, server_default="0"),
    Column("output_tokens", BigInteger, nullable=False, server_default="0"),
    Column("cost", Double, server_default="0"),
    stamped(),
    # Null while any case is ungraded.
    Column("completed_at", Moment),
)

run_cases = Table(
    "run_cases",
    metadata,
    Column("run_id", ForeignKey(runs.c.id), primary_key=True),
    Column("version_id", ForeignKey(case_versions.c.id), primary_key=True),
    Column("repeat", Integer, primary_key=True),
    Column("response_id", ForeignKey(responses.c.id)),
    Column("verdict_id", ForeignKey(verdicts.c.id)),
    # Why there is no verdict.
    Column("problem", Text),
    # Each juror's three marks, by the juror's name.
    Column("ratings", JSONB(none_as_null=True)),
    # Copies from the verdict and the response, which never change. Their ids are hashes, so looking
    # them up for a leaderboard would read both tables in random order, once for every model.
    Column("met", ARRAY(Boolean)),
    Column("outcome", Text),
    Column("characters", Integer),
    Column("cost", Double),
)
