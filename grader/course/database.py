"""Opening nbgrader's gradebook so that a busy database means waiting, not failing."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from nbgrader.api import Base, Gradebook
from nbgrader.dbutil import ALEMBIC_DIR
from sqlalchemy import URL, create_engine, inspect, make_url
from sqlalchemy.exc import DatabaseError

from grader.errors import UserError

PATIENCE_SECONDS = 600

log = logging.getLogger(__name__)


@contextmanager
def open_gradebook(db_url: str, course_id: str) -> Iterator[Gradebook]:
    url = make_url(db_url)
    try:
        if url.get_backend_name() == "sqlite" and url.database:
            _wait_until_free(url.database)
            url = url.update_query_dict({"timeout": str(PATIENCE_SECONDS)})
        _create_if_empty(url)
        with Gradebook(url, course_id or "default_course") as gradebook:
            yield gradebook
    except (DatabaseError, sqlite3.DatabaseError) as error:
        cause = getattr(error, "orig", error)
        raise UserError(f"Cannot use the gradebook {url.database}: {cause}.") from error


def _wait_until_free(path: str) -> None:
    """Wait in short steps, because Ctrl-C does not interrupt SQLite's own waiting."""
    with closing(sqlite3.connect(path, timeout=1)) as connection:
        for second in range(PATIENCE_SECONDS):
            try:
                connection.execute("BEGIN IMMEDIATE")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                if second == 0:
                    log.warning("Waiting for the gradebook, which another program is using.")


def _create_if_empty(url: URL) -> None:
    """nbgrader would run the `alembic` program, which is on the PATH only in an activated venv."""
    engine = create_engine(url)
    try:
        with engine.begin() as connection:
            if not inspect(connection).get_table_names():
                MigrationContext.configure(connection).stamp(ScriptDirectory(ALEMBIC_DIR), "head")
                Base.metadata.create_all(connection)
    finally:
        engine.dispose()
