"""Large invented databases for the benchmarks, built by SQL."""

import json
from typing import get_args

from sqlalchemy import text

from livemedbench.core.taxonomy import Specialty
from livemedbench.storage.evaluations import finish_run
from support.cases import invent_case
from support.results import start_run
from support.site import store_curated

REASONS = ["no_evidence", "self_declared", "thin_narrative", "rubric_trial", "lost_detail", "near_threshold"]

# Copies of the two models, each with its own date, labels and rare word. A fifth are flagged, and for
# each case the filters turned one thread away. Every copy holds "cough" or "反酸": the worst search.
_COPY = """
CREATE TEMP TABLE copy AS SELECT n, 2 + n AS id, 'case-' || (1 + n) AS case_id,
    1 + (n % 3 = 2)::int AS model, now() - (:days_ago + random() * 700) * interval '1 day' AS posted_at
    FROM generate_series(1, :count) n;
INSERT INTO threads
    (id, source, external_id, posted_at, date_basis, language, state, content_hash, created_at)
    SELECT copy.id, source, case_id, copy.posted_at, date_basis, language, 'curated', '', copy.posted_at
    FROM copy JOIN threads ON threads.id = model;
INSERT INTO threads (id, source, external_id, posted_at, date_basis, state, reason, content_hash, created_at)
    SELECT id + :count, 'invented-en', 'x' || n, posted_at, 'posted', 'rejected', 'no_physician', '',
        posted_at
    FROM copy;
INSERT INTO thread_texts
    SELECT id, NULL, title, tags, messages FROM copy JOIN thread_texts ON thread_id = model;
INSERT INTO stage_outcomes (thread_id, stage, decision, result)
    SELECT copy.id, stage, decision, result FROM copy JOIN stage_outcomes ON thread_id = model
    WHERE n % 5 = 0 ORDER BY copy.id, stage_outcomes.id;
INSERT INTO cases SELECT case_id, false, id, CASE WHEN n % 5 = 0 THEN 'flagged' ELSE 'accepted' END,
    CASE WHEN n % 5 = 0 THEN ARRAY[(CAST(:reasons AS text[]))[1 + n / 5 % 6]] ELSE '{}' END, 1 FROM copy;
INSERT INTO case_versions
    SELECT copy.id, copy.case_id, 1, content_hash, copy.posted_at, date_basis, language, source,
        (CAST(:specialties AS text[]))[1 + floor(random() ^ 2 * 38)], themes, task_category, author,
        CASE WHEN n % 11 = 0 THEN '{}' ELSE curating_models END, n % 19
    FROM copy JOIN case_versions ON case_versions.id = model;
SELECT setval(pg_get_serial_sequence('case_versions', 'id'), :count + 2);
SELECT setval(pg_get_serial_sequence('threads', 'id'), 2 * :count + 2);
INSERT INTO case_texts
    SELECT id, narrative || ' rare' || n % 5000, core_request, doctor_advice, conversation, proof
    FROM copy JOIN case_texts ON version_id = model;
INSERT INTO rubric_criteria SELECT id, position, criterion, points, axis
    FROM copy JOIN rubric_criteria ON version_id = model
"""


def store_copies(database, count, days_ago=0):
    """Cases `case-0` onwards, each with its thread, into an empty database. They span 700 days."""
    for number, language in enumerate(("en", "zh")):
        longer = (
            invent_case(language=language).narrative.replace("。", "。\n").replace(". ", ".\n").split("\n")
        )
        store_curated(database, [number], language=language, more_facts=[(s, s) for s in longer if s])
    values = {"count": count - 2, "reasons": REASONS, "specialties": list(get_args(Specialty))}
    database.call(run_script, _COPY, **values, days_ago=days_ago)


def run_script(connection, script, **values):
    for statement in script.split(";\n"):
        connection.execute(text(statement), values)


_REVISE = """
CREATE TEMP TABLE revised ON COMMIT DROP AS
    SELECT *, nextval(pg_get_serial_sequence('case_versions', 'id')) AS new FROM case_versions
    WHERE case_id = ANY (:case_ids);
UPDATE cases SET current_version = 2 WHERE id = ANY (:case_ids);
INSERT INTO case_versions
    SELECT new, case_id, 2, 'revised', posted_at, date_basis, language, source, specialty, themes,
        task_category, author, curating_models, longest_shared_run
    FROM revised;
INSERT INTO case_texts SELECT new, narrative, core_request || ' Why?', doctor_advice, conversation, proof
    FROM revised JOIN case_texts ON version_id = id;
INSERT INTO rubric_criteria SELECT new, position, criterion, points, axis
    FROM revised JOIN rubric_criteria ON version_id = id
"""


def revise(connection, case_ids):
    """Give each its second version."""
    run_script(connection, _REVISE, case_ids=case_ids)


_RUN = """
INSERT INTO responses
    SELECT md5(:key || version_id), :model, case_id, 'answered', :characters, 0, 0, :cost, ''
    FROM given JOIN case_versions ON id = version_id;
INSERT INTO verdicts SELECT md5(version_id || :key), md5(:key || version_id), met, 1, '{}' FROM given;
INSERT INTO run_cases
    SELECT :run_id, version_id, 0, md5(:key || version_id), md5(version_id || :key), NULL, :ratings,
        met, 'answered', :characters, :cost
    FROM given
"""


def store_run_quickly(connection, model, release, verdicts, characters=1000, cost=None, ratings=None):
    """A complete run, from each version's verdicts. It has no text."""
    run_id, key = start_run(connection, model, release, len(verdicts))
    # This skips the checks of foreign keys, which would take most of the time.
    run_script(
        connection,
        "SET LOCAL session_replication_role = replica;\n"
        "CREATE TEMP TABLE given (version_id bigint, met boolean[]) ON COMMIT DROP",
    )
    with connection.connection.cursor() as cursor, cursor.copy("COPY given FROM STDIN") as copy:
        copy.write("".join(f"{version}\t{{{str(met)[1:-1]}}}\n" for version, met in verdicts.items()))
    values = {"run_id": run_id, "key": key, "model": model, "characters": characters, "cost": cost}
    run_script(connection, _RUN, **values, ratings=ratings and json.dumps(ratings))
    finish_run(connection, run_id, 0, 0, 0)


def vacuum(database):
    """Postgres does this by itself within a minute of a large import."""
    with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(text("VACUUM ANALYZE"))
