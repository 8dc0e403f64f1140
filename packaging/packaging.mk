# Installing and releasing: the part of the Makefile that docs/install.md describes.

.PHONY: static install uninstall dist deb

VERSION := $(shell sed -n 's/.*TCG_STATS_VERSION "\(.*\)"/\1/p' $(srcdir)/tcg-stats/base/version.h)

ifeq ($(origin PREFIX),command line)
prefix = $(PREFIX)
endif
bindir = $(prefix)/bin
datadir = $(prefix)/share
mandir = $(datadir)/man
docdir = $(datadir)/doc/tcg-stats
completiondir = $(datadir)/bash-completion/completions

# Folders can hold any character, so they only ever reach the shell quoted.
quote = '$(subst ','\'',$1)'
staged = $(call quote,$(DESTDIR)$1)

# Whatever is made here is dated by the last commit, or in a tarball by its files.
SOURCE_DATE = $(or $(SOURCE_DATE_EPOCH),$(shell cd $(srcdir) && \
	{ [ -e .git ] && git log -1 --format=%ct 2>/dev/null || date -r configure +%s; }))

NAMES = $(notdir $(PROGRAMS))
MANUALS = $(NAMES:%=build/%.1)
# These keep their places below docdir, and so the links between them.
DOCUMENTS := $(patsubst $(srcdir)/%,%,$(wildcard $(srcdir)/README.md $(srcdir)/CHANGELOG.md)) \
	$(call find,docs examples,%.md %.png %.svg %.c)
# Each guest, with its e_machine in hexadecimal.
GUESTS = riscv64:f3 aarch64:b7
BINFMT = $(foreach guest,$(GUESTS),examples/tbemu-$(firstword $(subst :, ,$(guest))).conf)
STATIC = $(if $(STATIC_LIBS),build/tbemu-static)

all: $(MANUALS) $(STATIC)

static: build/tbemu-static

# static.c stands in for these. Link-time optimisation would not see that it is called.
STATIC_WRAPPED = dlopen dlsym getpwuid getpwuid_r getpwnam_r
build/obj/packaging/static.o: ALL_CFLAGS += -fno-lto

# Capstone's other processors would triple the file, and be relocated at each start.
UNUSED_CAPSTONE = $(foreach arch,AArch64 ARM BPF EVM M680X M68K Mips MOS65XX PPC RISCV SH Sparc \
	SystemZ TMS320C64x TRICORE WASM XCore,$(arch)_global_init $(arch)_option)

build/tbemu-static: build/obj/emu/main.o build/obj/packaging/static.o build/libemu.a \
		build/libtcg-stats.a
	$(if $(STATIC_LIBS),,$(error tbemu-static needs static libraries and no --sanitize: see configure))
	$(call say,LINK,$@) $(CC) $(filter-out -pie,$(ALL_LDFLAGS)) -static-pie \
		$(STATIC_WRAPPED:%=-Wl,--wrap=%) $(UNUSED_CAPSTONE:%=-Wl,--defsym=%=abort) \
		-o $@ $^ $(STATIC_LIBS)

$(MANUALS): build/%.1: $(srcdir)/docs/%.md build/% $(srcdir)/packaging/make-manual
	$(call say,MAN,$@) $(PYTHON) $(srcdir)/packaging/make-manual $< build/$* $(VERSION) \
		$(SOURCE_DATE) >$@

install: $(PROGRAMS) $(STATIC) $(MANUALS)
	$(call say,COPY,$(call staged,$(bindir))) \
		install -D -t $(call staged,$(bindir)) $(PROGRAMS) $(STATIC)
	$(call say,COPY,$(call staged,$(mandir))) \
		install -D -m 644 -t $(call staged,$(mandir)/man1) $(MANUALS)
	@$(if $(STATIC),ln -sf tbemu.1 $(call staged,$(mandir)/man1/tbemu-static.1))
	$(call say,COPY,$(call staged,$(completiondir))) for name in $(NAMES) $(notdir $(STATIC)); do \
		install -D -m 644 $(srcdir)/packaging/completion.bash $(call staged,$(completiondir))/$$name \
		|| exit; done
	$(call say,COPY,$(call staged,$(docdir))) for file in $(DOCUMENTS); do \
		install -D -m 644 $(srcdir)/$$file $(call staged,$(docdir))/$$file || exit; done
	@for guest in $(GUESTS); do file=$(call staged,$(docdir))/examples/tbemu-$${guest%:*}.conf; \
		$(srcdir)/packaging/make-binfmt $${guest%:*} $${guest#*:} \
			$(call quote,$(bindir)/$(notdir $(or $(STATIC),tbemu))) >"$$file" && \
		chmod 644 "$$file" || exit; done

uninstall:
	$(call say,REMOVE,$(call staged,$(prefix))) rm -f \
		$(foreach name,$(NAMES) tbemu-static,$(call staged,$(bindir)/$(name)) \
			$(call staged,$(mandir)/man1/$(name).1) $(call staged,$(completiondir)/$(name))) \
		$(foreach file,$(DOCUMENTS) $(BINFMT),$(call staged,$(docdir)/$(file)))
	@[ ! -d $(call staged,$(docdir)) ] || find $(call staged,$(docdir)) -type d -empty -delete

dist:
	$(call say,TAR,build/tcg-stats-$(VERSION).tar.gz) \
		$(srcdir)/packaging/make-dist $(VERSION) $(SOURCE_DATE) build

# The programs load Capstone only when they need it, so a stub shows it to dpkg-shlibdeps.
deb: $(PROGRAMS) build/tbemu-static $(MANUALS)
	@rm -rf build/deb
	@$(MAKE) --no-print-directory --silent install $(addprefix -o ,$^) say= \
		DESTDIR=build/deb/debian/tcg-stats prefix=/usr
	@echo 'int cs_open(); int main(void) { return cs_open(); }' | \
		$(CC) $(ALL_LDFLAGS) -o build/deb/loaded-later -x c - $(DEP_LIBS)
	$(call say,DEB,build/tcg-stats_$(VERSION)_amd64.deb) \
		$(srcdir)/packaging/make-deb $(VERSION) $(SOURCE_DATE) build/deb build
