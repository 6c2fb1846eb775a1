# One non-recursive build. Each folder lists its files in its local.mk.

AM_CPPFLAGS = -I$(top_srcdir) -D_GNU_SOURCE $(DEPS_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wvla -Wno-missing-field-initializers -Wno-format-truncation -fstack-protector-strong \
	$(CHECK_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed -Wl,-z,relro,-z,now
ARFLAGS = cr

bin_PROGRAMS = signalbox
signalbox_SOURCES =
noinst_LIBRARIES = libhub.a libagent.a libpolicy.a libprotocol.a libbase.a
LDADD = $(noinst_LIBRARIES) $(DEPS_LIBS) -lm

check_PROGRAMS =
TESTS = $(check_PROGRAMS)
EXTRA_PROGRAMS =
CLEANFILES =
EXTRA_DIST = LICENSE README.md bootstrap conf docs scripts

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
