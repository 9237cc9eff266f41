"""Correctly rounded aggregates for DuckDB: `exact_sum`, `exact_avg`, `exact_corr` and others.

>>> import duckdb, exacta.duckdb
>>> connection = duckdb.connect(config={"allow_unsigned_extensions": True})
>>> exacta.duckdb.load(connection)
>>> connection.sql("SELECT exact_sum(x) FROM unnest([1e100, 1, -1e100]) t(x)").fetchone()
(1.0,)
"""

import tempfile
import threading
from pathlib import Path

import duckdb

from . import _native

__all__ = ["load"]

_UNSIGNED = (
    "this connection refuses unsigned extensions, and DuckDB cannot change that once it is open; "
    'connect with duckdb.connect(..., config={"allow_unsigned_extensions": True})'
)

_lock = threading.Lock()
# DuckDB never unloads a file, so every database shares one copy. It is removed at exit.
_folder: tempfile.TemporaryDirectory[str] | None = None


def load(connection: duckdb.DuckDBPyConnection) -> None:
    """Gives the aggregates to the connection's database, until that is closed.

    It needs DuckDB 2.0 or later, and a connection that was opened with
    `config={"allow_unsigned_extensions": True}`. Otherwise it raises a `ValueError`.
    """
    # Most such versions refuse the file before the extension can give its own message.
    if duckdb.__version__.startswith(("0.", "1.")):
        raise ValueError("the aggregates need DuckDB 2.0 or later: pip install --upgrade duckdb")
    # A query on the connection itself would discard a result that is still being fetched.
    with connection.cursor() as cursor:
        setting = cursor.sql("SELECT current_setting('allow_unsigned_extensions')").fetchall()
        if setting != [(True,)]:
            raise ValueError(_UNSIGNED)
        cursor.load_extension(str(_extension()))


def _extension() -> Path:
    """A copy of the package's native library, with the name and the footer that DuckDB asks for."""
    global _folder
    name, footer = _native.duckdb_file()
    with _lock:
        if _folder is None or not Path(_folder.name, name).exists():
            folder = tempfile.TemporaryDirectory(prefix="exacta-", ignore_cleanup_errors=True)
            Path(folder.name, name).write_bytes(Path(_native.__file__).read_bytes() + footer)
            _folder = folder
        return Path(_folder.name, name)
