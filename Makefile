# The commands that people type. CMake does the building.
BUILD ?= build
PREFIX ?= /usr/local
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/osmia

# An installed DuckDB 2.0 is used in preference to a fetched one.
FETCHED_DUCKDB = $(CACHE)/duckdb-2.0.0
DUCKDB_ROOT ?= $(or $(firstword $(patsubst %/include/duckdb_v2.h,%,\
	$(wildcard /usr/local/include/duckdb_v2.h /usr/include/duckdb_v2.h))),$(FETCHED_DUCKDB))
DUCKDB = $(if $(filter $(FETCHED_DUCKDB),$(DUCKDB_ROOT)),$(FETCHED_DUCKDB)/libduckdb.so)

CONFIGURE = cmake -S . -G Ninja --log-level=WARNING -DDUCKDB_ROOT=$(DUCKDB_ROOT) \
	$(if $(shell command -v ccache),-DCMAKE_C_COMPILER_LAUNCHER=ccache)
TEST_PYTHON = $(BUILD)/python-tests
BENCH_PYTHON = $(BUILD)/python-bench
SERVERS = hbase hdfs cassandra dynamodb $(if $(shell command -v micromamba),s3 hive hive3)
THREADED_TESTS = formats hbase_faults random_queries scripts server
WITH_HBASE = tests/testbed/testbed with hbase --
PYTEST = env OSMIA=$(BUILD)/osmia OSMIA_SANITIZED=$(BUILD)/sanitize/osmia \
	$(TEST_PYTHON)/bin/pytest -q --numprocesses 4 --dist loadfile --durations 15

.PHONY: all sanitized packages install bundle package demo demo-hbase test check races lint format docs bench qtest clean
.NOTPARALLEL:

all: $(BUILD)/build.ninja
	@ninja -C $(BUILD)

sanitized: $(BUILD)/sanitize/build.ninja
	@ninja -C $(BUILD)/sanitize osmia unit_tests

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

bundle: all
	scripts/bundle $(BUILD) $(PREFIX)

package: all
	scripts/package $(BUILD) $(BUILD)/dist

demo: all
	@rm -rf $(BUILD)/demo
	cd examples/weblog && $(abspath $(BUILD))/osmia -S --warehouse $(abspath $(BUILD))/demo -f report.hql

demo-hbase: all
	@scripts/install-packages servers
	@rm -rf $(BUILD)/demo
	cd examples/weblog && $(CURDIR)/$(WITH_HBASE) \
		$(abspath $(BUILD))/osmia -S --warehouse $(abspath $(BUILD))/demo -f hbase.hql

# Everything. The servers are fetched while the code is compiled.
test:
	@scripts/install-packages build lint servers test
	@tests/testbed/testbed install $(SERVERS) & $(MAKE) --no-print-directory sanitized lint && wait $$!
	$(WITH_HBASE) sh -c 'ctest --test-dir $(BUILD)/sanitize --output-on-failure -j 2 && $(PYTEST)'

# The quick part, which needs no server.
check: all $(TEST_PYTHON)/installed
	@scripts/install-packages test
	$(PYTEST) -m 'not needs' -k 'not sanitized'

# The tests of our own threads, under ThreadSanitizer.
races: $(BUILD)/races/build.ninja $(TEST_PYTHON)/installed
	@ninja -C $(BUILD)/races osmia
	$(WITH_HBASE) env OSMIA=$(BUILD)/races/osmia \
		TSAN_OPTIONS='halt_on_error=1 suppressions=$(CURDIR)/tests/races.supp' \
		$(TEST_PYTHON)/bin/pytest -q $(THREADED_TESTS:%=tests/program/test_%.py) \
		-k 'not (sanitized or memory or limit or costs or gives_back)'

lint: all $(TEST_PYTHON)/installed
	@scripts/install-packages lint
	scripts/lint $(BUILD) $(TEST_PYTHON)

format: $(TEST_PYTHON)/installed
	@scripts/install-packages lint
	@find src include examples bench tests/unit tests/fuzz -name '*.c' -o -name '*.cc' -o -name '*.h' | xargs clang-format-19 -i
	@$(TEST_PYTHON)/bin/ruff format --quiet

# The pages that are made from the program's own tables.
docs: all
	scripts/list-functions $(BUILD)/osmia >docs/functions.md

bench: all $(BENCH_PYTHON)/installed
	@scripts/install-packages servers
	$(BENCH_PYTHON)/bin/python bench/run.py $(BUILD)/osmia $(CACHE)/tpch $(if $(PARTS),--parts $(PARTS)) \
		$(if $(TESTBENCH),--testbench $(TESTBENCH))

# Apache Hive's own query tests, from a clone of it.
qtest: all
	tests/tools/qtest $(BUILD)/osmia --hive $(HIVE_GIT) --causes

clean:
	rm -rf $(BUILD)

packages:
	@scripts/install-packages build

$(FETCHED_DUCKDB)/libduckdb.so: | packages
	scripts/fetch-duckdb $(FETCHED_DUCKDB)

$(BUILD)/build.ninja: | packages $(DUCKDB)
	$(CONFIGURE) -B $(BUILD)

$(BUILD)/sanitize/build.ninja: | packages $(DUCKDB)
	$(CONFIGURE) -B $(BUILD)/sanitize -DOSMIA_SANITIZE=ON

$(BUILD)/races/build.ninja: | packages $(DUCKDB)
	$(CONFIGURE) -B $(BUILD)/races -DOSMIA_FIND_RACES=ON

$(BUILD)/python-%/installed: %/requirements.txt | packages
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@
