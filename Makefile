EXTENSION = harness
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" harness.control)

MODULE_big = harness
SOURCES := $(sort $(wildcard src/*.c src/*/*.c))
OBJS = $(SOURCES:.c=.o)

SQL_PARTS := $(sort $(wildcard sql/[0-9][0-9]_*.sql))

# An earlier release's dump is restored at its own version, and then updated.
DATA := $(filter-out %--$(EXTVERSION).sql,$(wildcard sql/released/*.sql))
RELEASES := $(sort $(foreach script,$(DATA),$(lastword $(subst --, ,$(basename $(script))))))
LAST_RELEASE = 0.1.0

INSTALL_SCRIPT_FILE = sql/harness--$(EXTVERSION).sql
UPDATE_SCRIPT_FILE = sql/harness--$(LAST_RELEASE)--$(EXTVERSION).sql
DATA_built = $(INSTALL_SCRIPT_FILE) $(UPDATE_SCRIPT_FILE)

CURL_CONFIG ?= curl-config
PG_CPPFLAGS = -Isrc -DHARNESS_VERSION='"$(EXTVERSION)"' -DHARNESS_EARLIER_VERSIONS='"$(RELEASES)"' \
	 $(shell $(CURL_CONFIG) --cflags)
# A switch that misses a kind of call, or any other value of its enum, must not build.
PG_CFLAGS = -MMD -MP -Werror=switch
# ICU_LIBS says where the server's own ICU is, if it was built with one.
SHLIB_LINK = $(shell $(CURL_CONFIG) --libs) $(filter -L%,$(ICU_LIBS)) -licuuc -lcrypto -lz
EXTRA_CLEAN = $(OBJS:.o=.d)

# Only the test build can be told to fail.  It also checks our assertions, which
# need no server that was built with them.
ifdef FAULT_POINTS
PG_CPPFLAGS += -DHARNESS_FAULT_POINTS -DUSE_ASSERT_CHECKING=1
endif

# Nothing here is worth inlining into a JIT-compiled expression.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs 2>/dev/null)
ifneq ($(wildcard $(PGXS)),)
include $(PGXS)

# Debian ships PGXS without the headers.  Name what is missing before the compiler stumbles.
.PHONY: check-headers
$(OBJS): | check-headers
check-headers:
	$(if $(wildcard $(includedir_server)/postgres.h),,\
		$(error the headers of PostgreSQL $(MAJORVERSION) are missing: run "scripts/setup build"))
	$(if $(shell $(CURL_CONFIG) --version 2>/dev/null),,\
		$(error the headers of libcurl are missing: run "scripts/setup build", or set CURL_CONFIG))
else
# The targets below install PostgreSQL, so they must work without it.
all install:
	$(error $(PG_CONFIG) leads to no PGXS: run "scripts/setup build", or set PG_CONFIG)
endif

# PostgreSQL 16 and later hide a module's symbols by default.
ifeq ($(MAJORVERSION),15)
override CFLAGS += -fvisibility=hidden
override CPPFLAGS += -DPGDLLEXPORT='__attribute__((visibility("default")))'
endif

# The server may have been built by a newer compiler than ours.
NEWER_FLAGS := $(filter -Wmissing-variable-declarations,$(CFLAGS))
ifneq ($(NEWER_FLAGS),)
ifneq ($(shell $(CC) $(NEWER_FLAGS) -fsyntax-only -x c /dev/null 2>&1),)
override CFLAGS := $(filter-out $(NEWER_FLAGS),$(CFLAGS))
endif
endif

$(INSTALL_SCRIPT_FILE): $(SQL_PARTS)
	cat $^ > $@

$(UPDATE_SCRIPT_FILE): sql/update.sql $(SQL_PARTS)
	awk '$$1 != "\\i" { print; next } { while ((getline line < $$2) > 0) { \
		if (line ~ /^CREATE (FUNCTION|PROCEDURE|VIEW) /) sub(/CREATE/, "& OR REPLACE", line); print line } }' $< > $@

# The version comes from the control file, which the generated dependencies do not list.
$(OBJS): harness.control

-include $(OBJS:.o=.d)

# For the installed extension, on a running server.  Each test needs a new
# database, which REGRESS would not give it.
.PHONY: installcheck installcheck-each
installcheck: installcheck-each
installcheck-each:
	@mkdir -p build/installcheck
	@set -e; for test in $(basename $(notdir $(wildcard $(srcdir)/test/sql/*.sql))); do \
		$(pg_regress_installcheck) --inputdir=$(srcdir)/test --outputdir=build/installcheck \
			--dbname=contrib_regression --encoding=UTF8 --no-locale --load-extension=harness $$test; \
	done

# Development; see docs/development.md.  These build under build/ and run on
# throwaway clusters.  T selects tests.
export PG_CONFIG
SQL_SUITES = test-regress test-pgtap test-isolation
PG_VERSIONS = test-pg15 test-pg16 test-pg17 test-pg18

# What test-pgNN and test-sanitizers run.
SUITES = test

.PHONY: demo console stage test $(SQL_SUITES) test-system test-mcp test-outage test-model test-llama test-prompts \
	$(PG_VERSIONS) test-versions test-sanitizers test-fuzz fuzz freeze dist test-dist deb test-deb \
	test-ha test-upgrade bench bench-verification eval soak lint

demo:
	+@examples/demo/run

console:
	+@examples/demo/console $(T)

stage:
	@scripts/setup test
	+@scripts/stage

test: $(SQL_SUITES) test-system

$(SQL_SUITES): test-%: stage
	@scripts/test-sql $* $(T)

test-system: stage
	@scripts/setup clients browser
	@build/venv/bin/pytest $(or $(T),--numprocesses 3)

test-mcp: stage
	@scripts/test-mcp $(T)

test-outage: stage
	@build/venv/bin/pytest test/system/on_request/test_backlog.py $(T)

test-ha:
	@scripts/setup ha
	+@scripts/stage test
	@scripts/test-ha $(T)

# Both servers are conda-forge's: a vendor's patches can put into the catalogs
# what another build cannot read.
test-upgrade:
	@scripts/setup download
	@old=$$(scripts/conda-forge postgresql-15 postgresql=15)/bin/pg_config && \
		new=$$(scripts/conda-forge postgresql-18 postgresql=18)/bin/pg_config && \
		$(MAKE) --no-print-directory stage PG_CONFIG="$$new" && \
		HARNESS_NEW_PG_CONFIG="$$new" \
		$(MAKE) --no-print-directory test-system PG_CONFIG="$$old" T=test/system/on_request/test_pg_upgrade.py

# Unlike the demo, this fails unless the model has refunded the order.
test-model: stage
	@HARNESS_FLAVOR=test examples/demo/local-model/serve \
		examples/demo/run examples/demo/live.sql test/model/refunded.sql test/model/streamed.sql

test-llama: stage
	@HARNESS_FLAVOR=test examples/demo/local-model/serve --llama.cpp \
		examples/demo/run test/model/one_tool.sql

test-prompts: stage
	@HARNESS_FLAVOR=test examples/demo/local-model/serve \
		examples/demo/run test/model/prompts.sql

test-versions: $(PG_VERSIONS)

$(PG_VERSIONS): test-pg%:
	@scripts/setup download
	@config=$$(scripts/pg-config $*) && $(MAKE) --no-print-directory $(SUITES) PG_CONFIG="$$config"

test-sanitizers:
	@scripts/setup sanitize
	@scripts/with-sanitizers $(MAKE) --no-print-directory $(SUITES)

test-fuzz: FUZZ_EFFORT = --inputs 1000
test-fuzz fuzz:
	@scripts/setup sanitize
	+@scripts/stage sanitize install-fuzz
	@PYTHONPATH=test/system/support build/venv/bin/python test/fuzz/run.py $(FUZZ_EFFORT) $(T)

freeze:
	@$(MAKE) --no-print-directory test-system T=test/system/on_request/test_freeze.py

# The last commit, for PGXN.
DIST = $(EXTENSION)-$(EXTVERSION)

dist:
	@mkdir -p build
	git archive --prefix=$(DIST)/ --output=build/$(DIST).zip HEAD

test-dist: dist
	@scripts/setup dist
	@scripts/test-dist build/$(DIST).zip

# The last commit, for Debian.  T names another suite than this machine's.
deb: DEB_ACTION = build
test-deb: DEB_ACTION = test
deb test-deb:
	@scripts/lint debian
	@scripts/setup deb
	@scripts/deb $(DEB_ACTION) $(T)

bench:
	+@scripts/bench $(T)

soak:
	+@scripts/soak $(T)

eval: stage
	@scripts/eval $(T)

bench-verification: stage
	@PYTHONPATH=test/system/support build/venv/bin/python test/bench/verification.py $(T)

lint:
	@scripts/setup lint
	+@scripts/lint $(T)
