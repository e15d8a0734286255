"""Timing, peak memory, and Markdown tables."""

import subprocess
import sys
import time
from pathlib import Path

import duckdb

COMMAND = Path(sys.executable).with_name("oner-sql")


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(jobs, repeats=3):
    """Each job's best time. The jobs take turns, so that a slow spell hits them all alike."""
    rounds = [{name: seconds(work) for name, work in jobs.items()} for _ in range(repeats)]
    return {name: min(each[name] for each in rounds) for name in jobs}


def process(*command):
    """Runs a command, and returns its output. Fails loudly."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {done.stderr[-2000:]}")
    return done.stdout


def peak_megabytes(process_id="self"):
    """Unlike ru_maxrss, this does not inherit the parent's peak."""
    status = Path(f"/proc/{process_id}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def scan_sql(path, source, quote=""):
    """Sums every column of a table like the file's: text by length, and times as numbers."""

    def term(name, kind):
        name = f"{quote}{name}{quote}"
        if kind.startswith(("DATE", "TIME")):
            return f"epoch({name})"  # which file statistics cannot answer, as they can MAX
        if kind == "BOOLEAN":
            return f"CAST({name} AS INTEGER)"
        return f"LENGTH({name})" if kind == "VARCHAR" else name

    columns = duckdb.sql(f"DESCRIBE FROM '{path}'").fetchall()
    sums = ", ".join(f"SUM({term(name, kind)})" for name, kind, *_ in columns)
    return f"SELECT {sums} FROM {source}"


def bare_scan(path):
    """On a connection that is already open, which favours the scan."""
    connection, sql = duckdb.connect(), scan_sql(path, f"'{path}'", quote='"')
    return lambda: connection.execute(sql).fetchall()


def show(title, headers, rows):
    def cell(value):
        if isinstance(value, float):
            return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"
        return "" if value is None else f"{value:,}" if isinstance(value, int) else value

    print(f"\n### {title}\n")
    for row in (headers, ["---"] * len(headers), *rows):
        print("| " + " | ".join(map(cell, row)) + " |", flush=True)
