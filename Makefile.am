# One non-recursive build. Each folder lists its files in its local.mk.

AM_CPPFLAGS = -I$(top_srcdir) -D_GNU_SOURCE $(DEPS_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wvla -Wno-missing-field-initializers -Wno-format-truncation -fstack-protector-strong \
	-fno-plt \
	$(CHECK_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed -Wl,-z,relro,-z,now
ARFLAGS = cr

bin_PROGRAMS = signalbox
signalbox_SOURCES =
noinst_LIBRARIES = libhub.a libagent.a libpolicy.a libprotocol.a libbase.a
LDADD = $(noinst_LIBRARIES) $(DEPS_LIBS) -lm
signalbox_LDADD = $(MALLOC_LIBS) $(LDADD)

check_PROGRAMS =
TESTS = $(check_PROGRAMS)
EXTRA_PROGRAMS =
CLEANFILES =
EXTRA_DIST = CHANGELOG.md LICENSE README.md bootstrap conf docs scripts \
	.ci/run .clang-format .clang-tidy

# $(EMBED) SYMBOL FILE prints a C file that holds FILE's bytes as the string SYMBOL.
EMBED = $(SHELL) $(top_srcdir)/scripts/embed.sh

UNIT_LIBS = $(LDADD) $(CMOCKA_LIBS)
AM_TESTS_ENVIRONMENT = SOURCE_ROOT='$(abs_top_srcdir)'; export SOURCE_ROOT;

include lib/local.mk
include protocol/local.mk
include policy/local.mk
include hub/local.mk
include web/local.mk
include agent/local.mk
include cli/local.mk
include conf/local.mk
include docs/man/local.mk

install-data-local: install-conf
	$(MKDIR_P) "$(DESTDIR)$(docdir)/docs"
	$(INSTALL_DATA) $(srcdir)/README.md $(srcdir)/CHANGELOG.md "$(DESTDIR)$(docdir)"
	find $(srcdir)/docs -maxdepth 1 -type f -exec $(INSTALL_DATA) {} "$(DESTDIR)$(docdir)/docs" ';'

uninstall-local: uninstall-conf
	rm -f "$(DESTDIR)$(docdir)/README.md" "$(DESTDIR)$(docdir)/CHANGELOG.md"
	for page in $(srcdir)/docs/*; do rm -f "$(DESTDIR)$(docdir)/docs/$${page##*/}"; done

# Whole folders come as they are, so take out what a build in the source folder has left there.
EXTRA_DIST += tests
dist-hook:
	chmod -R u+w $(distdir)/tests
	cd $(distdir) && rm -f $(check_PROGRAMS) $(EXTRA_PROGRAMS) && find tests \
	    \( -name '*.o' -o -name '*.log' -o -name '*.trs' -o -name .dirstamp -o -name .deps \
	    -o -name node_modules -o -name __pycache__ \) -prune -exec rm -rf {} +

.PHONY: install-conf uninstall-conf
