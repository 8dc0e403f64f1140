# Run ./configure first. Everything is written under build/; V=1 shows the commands.
# Sources are found by wildcard, so a new file needs no line here.

ifeq ($(wildcard config.mk),)
$(error run ./configure first)
endif
include config.mk

MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:
.SECONDARY:

bindir = $(prefix)/bin
PYTHON = python3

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
HOST_SOURCES := $(MAINS) $(CORE_SOURCES) $(EMU_SOURCES) $(TOOLS_SOURCES) $(UNIT_SOURCES) $(UNIT_SUPPORT)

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

.PHONY: all clean distclean install uninstall
all: $(PROGRAMS) build/libtools.a build/libemu.a build/libtcg-stats.a

build/obj/%.o: $(srcdir)/%.c config.mk
	$(call say,CC,$*.c) mkdir -p $(@D) && $(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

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

build/tests/unit/%_test: build/obj/tests/unit/%_test.o build/libunit.a build/libtools.a \
		build/libemu.a build/libtcg-stats.a
	$(LINK)

-include $(patsubst %.o,%.d,$(call objects,$(HOST_SOURCES)))

install: $(PROGRAMS)
	install -d '$(DESTDIR)$(bindir)'
	install -m 755 $(PROGRAMS) '$(DESTDIR)$(bindir)'

uninstall:
	rm -f $(foreach program,$(PROGRAMS),'$(DESTDIR)$(bindir)/$(notdir $(program))')

clean:
	rm -rf build

distclean: clean
	rm -f config.mk
