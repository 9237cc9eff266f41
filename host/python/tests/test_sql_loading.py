"""The extension loads from Python and in DuckDB's shell, and there it gives the command's bits."""

import json
import os
import subprocess
import sys
from pathlib import Path

import data
import duckdb
import exacta.duckdb
import pyarrow as pa
import pyarrow.parquet
import pytest
import sql

ONE = "SELECT exact_sum(x) FROM unnest([1e100, 1, -1e100]) t(x)"


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def test_a_default_connection_is_told_what_to_do():
    with pytest.raises(ValueError, match='"allow_unsigned_extensions": True'):
        exacta.duckdb.load(duckdb.connect(config=sql.OFFLINE))


def test_an_old_duckdb_is_told_to_upgrade(monkeypatch):
    monkeypatch.setattr(duckdb, "__version__", "1.5.6")
    with pytest.raises(ValueError, match="--upgrade duckdb"):
        sql.connect()


def test_loading_again_disturbs_nothing():
    with sql.connect() as connection:
        connection.execute("BEGIN; FROM range(2)")
        exacta.duckdb.load(connection)
        assert connection.fetchall() == [(0,), (1,)]
        assert connection.cursor().execute(ONE).fetchall() == [(1.0,)]


def test_a_database_that_is_read_only(tmp_path):
    duckdb.connect(tmp_path / "a.db", config=sql.OFFLINE).close()
    config = {**sql.OFFLINE, "allow_unsigned_extensions": True}
    with duckdb.connect(tmp_path / "a.db", read_only=True, config=config) as connection:
        exacta.duckdb.load(connection)
        assert connection.execute(ONE).fetchall() == [(1.0,)]


def test_no_file_is_left_behind(tmp_path):
    folder = tmp_path / "it's here"
    folder.mkdir()
    script = f"import sql; print(sql.connect().execute({ONE!r}).fetchone())"
    environment = {**os.environ, "TMPDIR": str(folder)}
    output = run(
        sys.executable, "-BWerror", "-c", script, cwd=Path(__file__).parent, env=environment
    )
    assert (output, list(folder.iterdir())) == ("(1.0,)\n", [])


@pytest.mark.skipif("EXACTA_PROGRAMS" not in os.environ, reason="the stage builds the programs")
def test_the_shell_gives_the_commands_bits(tmp_path, monkeypatch):
    programs = Path(os.environ["EXACTA_PROGRAMS"])
    monkeypatch.chdir(tmp_path)
    extension = run(programs / "exacta-duckdb").strip()
    table = pa.table({"x": data.scattered(100_000), "y": data.scattered(100_000, seed=2)})
    pyarrow.parquet.write_table(table, "t.parquet", row_group_size=10_000)

    def command(*arguments):
        report = json.loads(run(programs / "exacta", *arguments, "t.parquet", "--json"))
        return {result["op"]: float(result["value"]) for result in report["results"]}

    sample, population = (command("stats", "-c", "x", "--ddof", ddof) for ddof in "10")
    dot, pair = (command(name, "-c", "x", "-c", "y") for name in ("dot", "corr"))
    wanted = [sample["sum"], sample["mean"]]
    wanted += [stats[op] for op in ("variance", "stddev") for stats in (sample, population)]
    wanted += [dot["dot"], pair["covariance"], pair["correlation"]]

    shell = ["duckdb", "-no-init", "-csv", "-noheader", "-unsigned"]
    for threads in (1, 4):
        settings = f"SET autoinstall_known_extensions = false; SET threads = {threads}"
        query = f"{settings}; SELECT {sql.calls()} FROM 't.parquet'"
        found = run(*shell, "-cmd", f"LOAD '{extension}'", "-c", query).split(",")
        assert sql.bits(map(float, found)) == sql.bits(wanted)
