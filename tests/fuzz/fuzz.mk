# The checks that need a build of their own: the fuzzers, and the tests under the sanitizers.

.PHONY: fuzz check-sanitized

FUZZ_CC = clang
# Less pointer-overflow, which in clang forbids adding 0 to the NULL of an empty array.
FUZZ_SANITIZE = -fsanitize=address,undefined -fno-sanitize=pointer-overflow
FUZZ_CFLAGS = -O1 -gline-tables-only -fno-omit-frame-pointer -fno-sanitize-recover=all
FUZZ_SOURCES := $(call find,tests/fuzz,%.c)
FUZZ_MAINS := $(filter %_fuzz.c,$(FUZZ_SOURCES))
FUZZ_LIBRARY := $(filter-out $(FUZZ_MAINS) %/steady.c,$(FUZZ_SOURCES)) $(EMU_SOURCES) $(CORE_SOURCES)
FUZZERS = $(FUZZ_MAINS:tests/fuzz/%_fuzz.c=%)
HOST_SOURCES += $(FUZZ_SOURCES)

build/fuzz/obj/%.o: $(srcdir)/%.c config.mk
	$(call say,CLANG,$*.c) mkdir -p $(@D) && $(FUZZ_CC) $(LANGUAGE) -pthread -fPIE $(FUZZ_CFLAGS) \
		-fsanitize=fuzzer-no-link $(FUZZ_SANITIZE) -MMD -MP -c -o $@ $<

build/fuzz/libfuzzed.a: $(FUZZ_LIBRARY:%.c=build/fuzz/obj/%.o)

$(FUZZ_MAINS:tests/fuzz/%.c=build/fuzz/%): build/fuzz/%: build/fuzz/obj/tests/fuzz/%.o \
		build/fuzz/obj/tests/fuzz/fuzz.o build/fuzz/libfuzzed.a
	$(call say,LINK,$@) $(FUZZ_CC) -pthread -pie -fsanitize=fuzzer $(FUZZ_SANITIZE) $(LDFLAGS) \
		-Wl,--wrap=LLVMFuzzerTestOneInput -o $@ $^ $(DEP_LIBS) -lm

build/fuzz/steady.so: $(srcdir)/tests/fuzz/steady.c config.mk
	$(call say,CC,$<) mkdir -p $(@D) && $(CC) $(LANGUAGE) $(WARNINGS) -shared -fPIC -o $@ $< -lsqlite3

-include $(patsubst %.c,build/fuzz/obj/%.d,$(FUZZ_LIBRARY) $(FUZZ_MAINS))

# FUZZERS='NAME...' chooses some. FUZZ_SECONDS=N gives each that long, from a random seed.
fuzz: $(PROGRAMS) build/fuzz/steady.so $(FUZZERS:%=build/fuzz/%_fuzz)
	@$(PYTHON) $(srcdir)/tests/fuzz/run $(FUZZ_SECONDS:%=--seconds=%) $(FUZZERS)

build/sanitized/config.mk:
	@mkdir -p $(@D) && cd $(@D) && $(call quote,$(abspath $(srcdir))/configure) \
		--sanitize=address,undefined CC='$(CC)' CFLAGS='-O1 -g1' \
		CPPFLAGS='$(CPPFLAGS)' LDFLAGS='$(LDFLAGS)' >/dev/null

check-sanitized: build/sanitized/config.mk
	@$(MAKE) --no-print-directory -C build/sanitized check
