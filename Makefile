EXTENSION = harness
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" harness.control)

MODULE_big = harness
SOURCES := $(sort $(wildcard src/*.c src/*/*.c))
OBJS = $(SOURCES:.c=.o)

SQL_PARTS := $(sort $(wildcard sql/[0-9][0-9]_*.sql))
DATA_built = sql/harness--$(EXTVERSION).sql

CURL_CONFIG ?= curl-config
PG_CPPFLAGS = -Isrc -DHARNESS_VERSION='"$(EXTVERSION)"' $(shell $(CURL_CONFIG) --cflags)
PG_CFLAGS = -MMD -MP
SHLIB_LINK = $(shell $(CURL_CONFIG) --libs)
EXTRA_CLEAN = $(OBJS:.o=.d)

# Nothing here is worth inlining into a JIT-compiled expression.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs 2>/dev/null)
-include $(PGXS)

# PostgreSQL 16 and later hide a module's symbols by default.
ifeq ($(MAJORVERSION),15)
override CFLAGS += -fvisibility=hidden
override CPPFLAGS += -DPGDLLEXPORT='__attribute__((visibility("default")))'
endif

$(DATA_built): $(SQL_PARTS)
	cat $^ > $@

-include $(OBJS:.o=.d)
