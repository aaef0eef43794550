# The sanitize flavor: ASan and UBSan.  scripts/stage has make read this after the Makefile.

SANITIZERS = -fsanitize=address,undefined -fno-sanitize=function -fno-sanitize-recover=all

# One build serves the tests and the fuzzer, which needs the coverage counters.
# The server's warning flags are for its own compiler, and "make lint" applies them.
override CFLAGS += $(SANITIZERS) -fsanitize=fuzzer-no-link -O0 -g1 -w

# The server's -fwrapv would hide signed overflow, which we never intend.
override CFLAGS := $(filter-out -fwrapv,$(CFLAGS))
override CPPFLAGS += -U_FORTIFY_SOURCE

WRAPPED = palloc palloc0 repalloc pstrdup pnstrdup MemoryContextAlloc MemoryContextAllocZero
SHLIB_LINK += $(WRAPPED:%=-Wl,--wrap=%)
OBJS += test/sanitize/palloc.o
$(shlib): test/sanitize/palloc.o
$(OBJS): test/sanitize/sanitize.mk

# The fuzzer is the whole library again, with the targets and libFuzzer.  It
# binds to its own coverage hooks, not to the empty ones of the runtime.
FUZZ_OBJS := $(patsubst %.c,%.o,$(wildcard test/fuzz/*.c))
LIBFUZZER = $(shell $(CC) -print-file-name=libclang_rt.fuzzer_no_main-$(shell uname -m).a)

harness_fuzz.so: $(OBJS) $(FUZZ_OBJS)
	$(CC) -shared -Wl,-Bsymbolic -o $@ $^ $(LIBFUZZER) $(SHLIB_LINK) -l:libstdc++.so.6 -lm

harness_asan.so: test/sanitize/start.c
	$(CC) -shared -fPIC -Wl,-z,initfirst -o $@ $<

.PHONY: install-asan install-fuzz
install: install-asan
install-asan install-fuzz: install-%: harness_%.so installdirs
	$(INSTALL_SHLIB) $< '$(DESTDIR)$(pkglibdir)/'

-include $(FUZZ_OBJS:.o=.d)
