libpolicy_a_SOURCES = \
	policy/arena.c policy/arena.h \
	policy/braces.c policy/braces.h \
	policy/builtins.c \
	policy/claim.c policy/claim.h \
	policy/effects.c \
	policy/examples.c \
	policy/expand.c policy/expand.h \
	policy/find.c policy/find.h \
	policy/git.c policy/git.h \
	policy/identity.c policy/identity.h \
	policy/invoke.c \
	policy/judge.c policy/judge.h \
	policy/judgement.c policy/judgement.h \
	policy/lint.c \
	policy/names.c policy/names.h \
	policy/outline.c policy/outline.h \
	policy/parse_command.c \
	policy/parse_compound.c \
	policy/parse_expansion.c \
	policy/parse_redirect.c \
	policy/parse_word.c \
	policy/parser.c policy/parser.h \
	policy/paths.c policy/paths.h \
	policy/pattern.c policy/pattern.h \
	policy/policy.c policy/policy.h \
	policy/programs.c policy/programs.h \
	policy/redirects.c \
	policy/rules.h \
	policy/ruling.c policy/ruling.h \
	policy/scripts.c policy/scripts.h \
	policy/state.c policy/state.h \
	policy/syntax.h \
	policy/trial.c policy/trial.h \
	policy/usage.c policy/usage.h \
	policy/walk.c policy/walk.h \
	policy/wrappers.c policy/wrappers.h
nodist_libpolicy_a_SOURCES = generated/policy_builtin.c
CLEANFILES += generated/policy_builtin.c

generated/policy_builtin.c: $(top_srcdir)/conf/policy.yaml
	$(AM_V_GEN)$(MKDIR_P) generated && \
	    $(EMBED) policy_builtin_text $(top_srcdir)/conf/policy.yaml >$@.new && mv $@.new $@

EXTRA_PROGRAMS += tests/bench/policy_judge

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_policy_calls
tests_unit_test_policy_calls_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/test_policy_file
tests_unit_test_policy_file_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/test_policy_lines
tests_unit_test_policy_lines_LDADD = $(UNIT_LIBS)
endif
