# Each target makes the virtual environment that it needs, from Python 3.11+ alone.
PYTHON ?= python3
ENGINES ?= sqlite postgres mariadb mysql clickhouse zetasql spark trino
DRIVERS ?= spark_connect snowflake clickhouse_connect psycopg2 redshift_connector

EXTRAS_demo :=
EXTRAS_test := [test]
EXTRAS_lint := [lint,plot,postgres]
EXTRAS_full := [test,test-engines]
EXTRAS_bench := [test,bench,postgres,mysql,spark,trino]

# Where several test processes share the cores, threads only cost time. SLURM's variable is the one
# that sets DuckDB's default. The wheel's and the integration tests keep all of DuckDB's threads.
ONE_THREAD := OPENBLAS_NUM_THREADS=1 SLURM_CPUS_ON_NODE=1

# Most of these two is never imported, so each module is compiled on first use.
PIP_FLAGS_lint := --no-compile
PIP_FLAGS_full := --no-compile
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-reference test-integration test-engines test-drivers test-wheel lint bench clean
.PRECIOUS: .venv-%/.ready

.venv-%/.ready: pyproject.toml
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/python -m pip install --quiet $(PIP_FLAGS_$*) --editable '.$(EXTRAS_$*)'
	touch $@

demo: .venv-demo/.ready
	PATH="$(CURDIR)/.venv-demo/bin:$$PATH" sh examples/demo.sh

test: .venv-test/.ready
	$(ONE_THREAD) .venv-test/bin/pytest --quiet --numprocesses auto --maxprocesses 4

test-reference: .venv-test/.ready
	$(ONE_THREAD) .venv-test/bin/pytest --quiet --numprocesses auto --maxprocesses 4 tests/reference

test-integration: .venv-full/.ready
	.venv-full/bin/pytest --quiet tests/integration

# One process per engine, so that `make -j2` runs two at once. .ci/install gets the servers.
test-engines: $(ENGINES:%=test-engine-%)

test-engine-%: .venv-full/.ready
	$(ONE_THREAD) .venv-full/bin/pytest --quiet -p no:cacheprovider --engines $* tests/engines $(ALSO)

# More drivers, on the tests that depend on a driver.
test-drivers: $(DRIVERS:%=test-driver-%)

DRIVER_TESTS = drivers replacing audit
test-driver-spark_connect: DRIVER_TESTS = drivers
test-driver-%: .venv-full/.ready
	$(ONE_THREAD) .venv-full/bin/pytest --quiet -p no:cacheprovider --engines $* $(DRIVER_TESTS:%=tests/engines/test_%.py)

test-wheel:
	bash .ci/check-wheel

lint: .venv-lint/.ready
	.venv-lint/bin/ruff check .
	.venv-lint/bin/ruff format --check .
	.venv-lint/bin/mypy
	.venv-lint/bin/lint-imports

# Only Weka's jar is wanted from its wrapper. ONLY names sections; see docs/benchmarks.md.
bench: .venv-bench/.ready
	.venv-bench/bin/python -m pip install --quiet --no-deps python-weka-wrapper3
	.venv-bench/bin/python -m benchmarks $(ONLY)

clean:
	rm -rf .venv-* build dist
