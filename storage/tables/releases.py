"""Releases, which are frozen and hold no text; where their files went; and withdrawals."""

from sqlalchemy import BigInteger, Boolean, Column, Date, ForeignKey, Integer, Table, Text
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from .base import Moment, metadata, stamped
from .cases import case_versions

releases = Table(
    "releases",
    metadata,
    Column("name", Text, primary_key=True),
    Column("cases", Integer, nullable=False),
    Column("last_day", Date, nullable=False),
    Column("errata", JSONB, nullable=False),
    Column("human_checks", ARRAY(Text), nullable=False, server_default="{}"),
    stamped(),
)

# Members are written first. The release's own row then seals them: a trigger refuses any more.
release_cases = Table(
    "release_cases",
    metadata,
    Column("release", ForeignKey(releases.c.name, deferrable=True, initially="DEFERRED"), primary_key=True),
    Column("version_id", ForeignKey(case_versions.c.id), primary_key=True, index=True),
)

# The manifest as first written, against which every later copy is checked.
release_manifests = Table(
    "release_manifests",
    metadata,
    Column("release", ForeignKey(releases.c.name), primary_key=True),
    Column("manifest", JSONB, nullable=False),
    Column("product_version", Text, nullable=False),
)

# What decides whether each version is released and published, narrow enough to count while a page loads.
# Triggers on `cases` and `case_versions` keep it in step.
case_standings = Table(
    "case_standings",
    metadata,
    Column("version_id", BigInteger, primary_key=True, autoincrement=False),
    Column("is_current", Boolean, nullable=False),
    Column("has_thread", Boolean, nullable=False),
    # Neither the Validator nor the Controller is known to have used a model other than the embedded one.
    Column("embedded_model_only", Boolean, nullable=False),
    # The case's.
    Column("status", Text, nullable=False),
    Column("source", Text),
    Column("posted_on", Date),
    Column("longest_shared_run", Integer),
)

# Text that has left the database. No foreign keys: these rows outlive the restoring of an older backup.
copies = Table(
    "copies",
    metadata,
    # whole, public, hub, report, sheet or backup
    Column("kind", Text, primary_key=True),
    # A folder, a Hub repository's address, a backup file, or whose rating sheet it is.
    Column("location", Text, primary_key=True),
    # Empty for a backup.
    Column("release", Text, primary_key=True),
    # The Hub's commit, or the checksum of the main file. Empty for a backup or an unconfirmed upload.
    Column("revision", Text, primary_key=True),
    Column("case_ids", ARRAY(Text), nullable=False),
    stamped(),
    # The host that wrote it. Empty if that is not known.
    Column("machine", Text, primary_key=True, server_default=""),
)

withdrawals = Table(
    "withdrawals",
    metadata,
    Column("withdrawn_at", Moment, primary_key=True),
    Column("case_ids", ARRAY(Text), nullable=False),
    # Each thread's source and external id, which mean the same in any database.
    Column("threads", JSONB, nullable=False),
)
