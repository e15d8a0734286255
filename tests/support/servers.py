"""Starts and stops database servers, on socket files or the loopback address."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

# Where .ci/install puts the servers that Debian does not package.
PROGRAMS = Path(os.environ.get("ONER_SQL_SERVERS", Path.home() / ".cache/oner_sql"))
IS_ROOT = os.geteuid() == 0
# Tests are too short for the optimising compiler, or a concurrent collector, to pay off.
QUICK_JVM = (
    "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC -Xmn256m "
    "-XX:MetaspaceSize=256m"
)


def find(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if found is None:
        raise RuntimeError(f"{name} is not installed; run .ci/install")
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(attempt, seconds=120):
    """The result of `attempt`, once it no longer raises."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return attempt()
        except Exception:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


@contextmanager
def _folder(owner=None):
    with tempfile.TemporaryDirectory(prefix="oner_") as name:
        if owner:
            shutil.chown(name, owner)
        yield Path(name)


@contextmanager
def _running(command, folder, user=None):
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, cwd=folder, user=user)
    try:
        yield
    finally:
        process.terminate()
        try:
            process.wait(15)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


@contextmanager
def postgres():
    """Yields the socket's folder. The user `admin` needs no password; all others do."""
    programs = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    user = "postgres" if IS_ROOT else None
    with _folder(user) as folder:
        data = folder / "data"
        initdb = [find("initdb", *programs), "-D", data, "-U", "admin", "-E", "UTF8", "--no-sync"]
        subprocess.run(
            [*initdb, "--locale=C"], check=True, capture_output=True, user=user, cwd=folder
        )
        (data / "pg_hba.conf").write_text("local all admin trust\nlocal all all scram-sha-256\n")
        command = [find("postgres", *programs), "-D", data, "-k", folder, "-h", "", "-F"]
        with _running(command, folder, user):
            yield folder


@contextmanager
def mysql(flavour):
    """Yields the socket file of a MySQL or MariaDB server, where root needs no password."""
    with _folder() as folder:
        common = ["--no-defaults", f"--datadir={folder}/data", *["--user=root"] * IS_ROOT]
        if flavour == "mariadb":
            server, extra = find("mariadbd", "/usr/sbin"), []
            setup = [
                find("mariadb-install-db"),
                *common,
                "--auth-root-authentication-method=normal",
            ]
        else:
            server, extra = str(PROGRAMS / "mysql/bin/mysqld"), ["--mysqlx=OFF", "--skip-log-bin"]
            setup = [server, *common, "--initialize-insecure"]
        subprocess.run(setup, check=True, capture_output=True)
        quick = ["--innodb-flush-log-at-trx-commit=0", "--innodb-buffer-pool-size=1G"]
        command = [
            server,
            *common,
            "--skip-networking",
            f"--socket={folder}/socket",
            *extra,
            *quick,
        ]
        with _running(command, folder):
            yield folder / "socket"


@contextmanager
def trino(quick):
    """Yields the port of a one-node Trino with the memory catalog."""
    home, port = PROGRAMS / "trino/opt/trino-server", free_port()
    with _folder() as folder:
        for name in ("catalog", "plugin"):
            (folder / name).mkdir()
        (folder / "plugin/memory").symlink_to(home / "plugin/memory")
        (folder / "catalog/memory.properties").write_text(
            "connector.name=memory\nmemory.max-data-per-node=1GB\n"
        )
        settings = {
            "coordinator": "true",
            "node-scheduler.include-coordinator": "true",
            "node.environment": "test",
            "node.id": "test",
            "node.bind-ip": "127.0.0.1",
            "node.internal-address": "127.0.0.1",
            "http-server.http.port": port,
            "http-server.log.enabled": "false",
            "failure-detector.enabled": "false",  # a busy machine is not a dead node
            "discovery.uri": f"http://127.0.0.1:{port}",
            "plugin.dir": folder / "plugin",
        }
        (folder / "config").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
        command = [
            *(find("java"), "-Xmx4G", "-Djdk.attach.allowAttachSelf=true", "-cp", f"{home}/lib/*"),
            *(QUICK_JVM.split() if quick else ()),
            *(f"-Dconfig={folder}/config", f"-Dcatalog.config-dir={folder}/catalog"),
            "io.trino.server.TrinoServer",
        ]
        with _running(command, folder):
            yield port


def _wait_for_port(port):
    wait_for(lambda: socket.create_connection(("127.0.0.1", port)).close())


@contextmanager
def spark_connect(folder):
    """Yields the port of a Spark Connect server."""
    import pyspark

    port = free_port()
    settings = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": QUICK_JVM,
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": 1,
        "spark.sql.adaptive.enabled": "false",
    }
    home = Path(pyspark.__file__).parent
    command = [
        *("env", "SPARK_LOCAL_IP=127.0.0.1", f"SPARK_HOME={home}", home / "bin/spark-submit"),
        *("--master=local[1]", *(f"--conf={name}={value}" for name, value in settings.items())),
        "--class=org.apache.spark.sql.connect.service.SparkConnectServer",
        "spark-internal",
    ]
    with _running(command, folder):
        _wait_for_port(port)
        yield port


@contextmanager
def fakesnow(folder):
    """Yields the port of a server that speaks Snowflake's protocol."""
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", "--host=127.0.0.1", f"--port={port}"]
    with _running([*command, "fakesnow.server:app"], folder):
        _wait_for_port(port)
        yield port
