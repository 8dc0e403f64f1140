# Run ./configure first. Everything is written under build/; V=1 shows the commands.
# Sources are found by wildcard, so a new file needs no line here.

ifeq ($(wildcard config.mk),)
$(error run ./configure first)
endif
include config.mk

MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:

# One goal is built on every core unless -j says otherwise; "make clean all" stays in order.
ifeq ($(MAKELEVEL)$(word 2,$(MAKECMDGOALS)),0)
MAKEFLAGS += -j$(shell nproc)
endif

PYTHON = python3
GUEST_TARGET = riscv64-linux-gnu

# $(call find,FOLDERS,PATTERN): the matching files below FOLDERS, relative to the source tree.
walk = $(foreach entry,$(wildcard $(1:=/*)),$(filter $2,$(entry)) $(call walk,$(entry),$2))
find = $(sort $(patsubst $(srcdir)/%,%,$(call walk,$(addprefix $(srcdir)/,$1),$2)))
objects = $(patsubst %.c,build/obj/%.o,$1)
say = $(if $(V),,@printf '  %-6s %s\n' $1 $2;)

MAINS := $(call find,emu tools,%/main.c)
CORE_SOURCES := $(call find,tcg-stats,%.c)
EMU_SOURCES := $(filter-out $(MAINS),$(call find,emu,%.c))
TOOLS_SOURCES := $(filter-out $(MAINS),$(call find,tools,%.c))
UNIT_SOURCES := $(call find,tests/unit,%_test.c)
UNIT_SUPPORT := $(filter-out $(UNIT_SOURCES),$(call find,tests/unit,%.c))
HOST_SOURCES := $(MAINS) $(CORE_SOURCES) $(EMU_SOURCES) $(TOOLS_SOURCES) $(UNIT_SOURCES) $(UNIT_SUPPORT) \
	packaging/static.c

PROGRAMS := $(patsubst emu/main.c,build/tbemu,$(patsubst tools/main.c,build/tbstats,$(MAINS)))
UNIT_TESTS := $(UNIT_SOURCES:%.c=build/%)

# -Wa,-I lets .incbin name a file from the root of the source tree.
LANGUAGE = -std=gnu11 -D_GNU_SOURCE -I$(srcdir)/tcg-stats -I$(srcdir) $(DEP_CFLAGS) $(CPPFLAGS)
WARNINGS = -Wall -Wextra
ALL_CFLAGS = $(LANGUAGE) $(WARNINGS) -pthread -fPIE -ffunction-sections -fdata-sections \
	-Wa,-I$(srcdir) $(SANITIZE) $(CFLAGS)
# PIE leaves the low addresses to the guest. Each library that is not loaded shortens start-up.
ALL_LDFLAGS = -pthread -pie -Wl,--as-needed,--gc-sections,-O1 $(SANITIZE) $(CFLAGS) $(LDFLAGS)
LINK = $(call say,LINK,$@) mkdir -p $(@D) && $(CC) $(ALL_LDFLAGS) -o $@ $^ $(DEP_LIBS) -lm

# Building

.PHONY: all clean distclean
all: $(PROGRAMS) build/libtools.a build/libemu.a build/libtcg-stats.a

# A newer configure runs again with the same answers. It leaves config.mk alone if nothing changed.
config.mk: build/configured ;
build/configured: $(srcdir)/configure
	$(call say,CONFIG,config.mk) $(srcdir)/configure $(RECONFIGURE) >/dev/null

build/obj/%.o: $(srcdir)/%.c config.mk
	$(call say,CC,$*.c) mkdir -p $(@D) && $(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

# The compiler does not list what .incbin reads.
build/obj/tools/html/html.o: $(wildcard $(srcdir)/tools/page/*)
# Link-time optimisation loses the symbols that a file's own assembly defines.
build/obj/tools/html/html.o build/obj/emu/linux/host/host.o build/obj/tcg-stats/x86/routine.o: \
	ALL_CFLAGS += -fno-lto

build/libtcg-stats.a: $(call objects,$(CORE_SOURCES))
build/libemu.a: $(call objects,$(EMU_SOURCES))
build/libtools.a: $(call objects,$(TOOLS_SOURCES))
build/libunit.a: $(call objects,$(UNIT_SUPPORT))
build/%.a:
	$(call say,AR,$@) mkdir -p $(@D) && rm -f $@ && $(AR) rcs $@ $^

build/tbemu: build/obj/emu/main.o build/libemu.a build/libtcg-stats.a
	$(LINK)

build/tbstats: build/obj/tools/main.o build/libtools.a build/libemu.a build/libtcg-stats.a
	$(LINK)

$(UNIT_TESTS): build/%: build/obj/%.o build/libunit.a build/libtools.a build/libemu.a \
		build/libtcg-stats.a
	$(LINK)

-include $(patsubst %.o,%.d,$(call objects,$(HOST_SOURCES)))

clean:
	rm -rf build

distclean: clean
	rm -f config.mk $(if $(filter .,$(srcdir)),,Makefile srcdir)

include $(srcdir)/packaging/packaging.mk

# Testing: TESTS='NAME[:PATTERN]...' runs some of the suites, as tests/run explains.

.PHONY: check check-aarch64 check-release check-programs check-rva23 demo bench
export TCG_STATS_BUILD = $(CURDIR)/build
export PYTHONDONTWRITEBYTECODE = 1

chosen = $(or $(foreach test,$(TESTS),$(subst *,%,$(firstword $(subst :, ,$(test))))),%)
CHOSEN_UNIT := $(filter $(chosen:%=build/tests/unit/%_test),$(UNIT_TESTS))
CHOSEN_CLI := $(filter $(chosen:%=tests/cli/test_%.py),$(call find,tests/cli,%.py))

check: $(CHOSEN_UNIT) $(if $(CHOSEN_CLI),$(PROGRAMS)) \
		$(if $(filter %/test_static.py %/test_install.py,$(CHOSEN_CLI)),$(STATIC))
	@$(PYTHON) $(srcdir)/tests/run $(if $(V),--verbose) $(TESTS:%='%')

check-aarch64: $(PROGRAMS)
	@TCG_STATS_DOWNLOADS=1 $(PYTHON) $(srcdir)/tests/run --timeout 3600 --arch aarch64 \
		$(if $(V),--verbose) $(TESTS:%='%')

check-release: $(PROGRAMS)
	@TCG_STATS_RELEASE=1 $(PYTHON) $(srcdir)/tests/run --timeout 3600 install:Release

check-rva23: $(PROGRAMS) build/tests/unit/disassemble_test
	@TCG_STATS_DOWNLOADS=1 $(PYTHON) $(srcdir)/tests/run --timeout 3600 $(or $(TESTS:%='%'),'rva23*')

.PHONY: check-recipes
check-recipes: $(PROGRAMS) $(STATIC)
	@TCG_STATS_DOWNLOADS=1 $(PYTHON) $(srcdir)/tests/run --timeout 3600 $(if $(V),--verbose) \
		$(or $(TESTS:%='%'),recipes sanitizer_layouts)

check-programs: $(PROGRAMS)
	@$(srcdir)/tests/programs/run $(ARGS)

bench: $(PROGRAMS)
	@$(PYTHON) $(srcdir)/tests/bench/bench $(ARGS)

# The demo prints each command as a user would type it, and fits a terminal of 80 by 24.

build/demo: $(srcdir)/examples/demo.c
	$(call say,CC,examples/demo.c) mkdir -p $(@D) && $(GUEST_TARGET)-gcc -O2 -g -static -o $@ $<

show = @echo '$$ $1' && $1 && echo
demo: $(PROGRAMS) build/demo
	@rm -rf build/demo.db*
	$(call show,build/tbemu -pt soft -sample 4000 -o build/demo.db build/demo)
	$(call show,build/tbstats top -i build/demo.db -n 3)
	$(call show,build/tbstats pt report -i build/demo.db --section blocks -n 2)
	@echo 'mandelbrot_area runs the most instructions, but chase_pointers waits for memory.'
	@echo 'Next: build/tbstats show -i build/demo.db chase_pointers   (its IR and x86 code)'
	@echo '      build/tbstats html -i build/demo.db -o build/demo.html     (as a web page)'

include $(srcdir)/tests/fuzz/fuzz.mk

# Linting: FILES='FILE-OR-FOLDER...' checks only those. A stamp records each file that passed.

.PHONY: lint lint-files format
LINT_FOLDERS = .ci tcg-stats emu tools tests examples packaging
choose = $(if $(FILES),$(filter $(FILES) $(addsuffix /%,$(FILES:/=)),$1),$1)
stamps = $(patsubst %,build/lint/%.ok,$(call choose,$1))
scripts = $(shell cd $(srcdir) && grep -rslE '^#!.*\b($1)$$' configure $(LINT_FOLDERS) --exclude='*.*')
STAMP = @mkdir -p $(@D) && touch $@

HEADERS := $(call find,$(LINT_FOLDERS),%.h)
GUEST_SOURCES := $(filter-out $(HOST_SOURCES),$(call find,tests examples,%.c %.cc %.cpp))
SHELL_SCRIPTS := $(call find,$(LINT_FOLDERS),%.sh %.bash) $(call scripts,sh|bash)
PYTHON_SCRIPTS := $(call find,$(LINT_FOLDERS),%.py) $(call scripts,python3)
PAGE_SCRIPTS := $(call find,tools/page,%.js)
ALL_C = $(HEADERS) $(HOST_SOURCES) $(GUEST_SOURCES)

GUEST_LANGUAGE = -I$(srcdir)/tests/guest -O2
CHECK_FORMAT = clang-format --dry-run --Werror $<
# $(call check_c,COMPILER,FLAGS,TIDY-FLAGS). clang-tidy counts what it hid in system headers aloud.
define check_c
	$(call say,LINT,$*) mkdir -p $(@D) && $(CHECK_FORMAT)
	@$1 $2 $(WARNINGS) -Werror -MMD -MP -MT $@ -MF $(@:.ok=.d) -S -o /dev/null $<
	@clang-tidy --quiet $< -- $2 $3 -fno-caret-diagnostics
	$(STAMP)
endef

LINTERS = clang-format clang-tidy shellcheck flake8 mypy eslint
lint:
	@for linter in $(LINTERS); do command -v $$linter >/dev/null || \
		{ echo "lint: no $$linter; run configure --install-deps=all" >&2; exit 1; }; done
	@$(MAKE) --no-print-directory --keep-going --output-sync lint-files

lint-files: $(call stamps,$(ALL_C) $(SHELL_SCRIPTS) $(PYTHON_SCRIPTS) $(PAGE_SCRIPTS))
	@$(if $^,echo 'lint: $(words $^) files are clean',echo 'lint: no file in FILES' >&2; exit 1)

$(call stamps,$(HEADERS)): build/lint/%.ok: $(srcdir)/% $(srcdir)/.clang-format
	$(call say,LINT,$*) $(CHECK_FORMAT)
	$(STAMP)

C_RULES = $(srcdir)/.clang-format $(srcdir)/.clang-tidy
$(call stamps,$(HOST_SOURCES)): build/lint/%.ok: $(srcdir)/% $(C_RULES) config.mk
	$(call check_c,$(CC),$(LANGUAGE) -O2)

build/lint/tests/guest/aarch64/%.ok: GUEST_TARGET = aarch64-linux-gnu
$(call stamps,$(GUEST_SOURCES)): build/lint/%.ok: $(srcdir)/% $(C_RULES) $(srcdir)/tests/guest/.clang-tidy
	$(call check_c,$(GUEST_TARGET)-gcc,$(GUEST_LANGUAGE),--target=$(GUEST_TARGET))

$(call stamps,$(SHELL_SCRIPTS)): build/lint/%.ok: $(srcdir)/%
	$(call say,LINT,$*) shellcheck $<
	$(STAMP)

$(call stamps,$(PYTHON_SCRIPTS)): build/lint/%.ok: $(srcdir)/% $(srcdir)/setup.cfg
	$(call say,LINT,$*) flake8 --config $(srcdir)/setup.cfg $<
	@mypy --config-file $(srcdir)/setup.cfg --cache-dir build/lint/mypy $<
	$(STAMP)

# NODE_PATH lets Debian's eslint run under a Node.js that is not Debian's.
$(call stamps,$(PAGE_SCRIPTS)): build/lint/%.ok: $(srcdir)/% $(srcdir)/tools/page/.eslintrc.json
	$(call say,LINT,$*) NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs eslint --format unix $<
	$(STAMP)

-include $(patsubst %,build/lint/%.d,$(HOST_SOURCES) $(GUEST_SOURCES))

format:
	clang-format -i $(addprefix $(srcdir)/,$(call choose,$(ALL_C)))
