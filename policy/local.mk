libpolicy_a_SOURCES = \
	policy/builtin.c \
	policy/examples.c \
	policy/judge.c policy/judge.h \
	policy/keys.c \
	policy/lint.c \
	policy/loading.h \
	policy/outline.c \
	policy/new_rules.c policy/new_rules.h \
	policy/policy.c policy/policy.h \
	policy/readers.c policy/readers.h \
	policy/team.c policy/team.h \
	policy/typos.c policy/typos.h \
	policy/typos_names.c \
	policy/context/eval.c policy/context/eval.h \
	policy/context/expand.c policy/context/expand.h \
	policy/context/findings.c policy/context/findings.h \
	policy/context/path_keys.c policy/context/path_keys.h \
	policy/context/paths.c policy/context/paths.h \
	policy/context/question.h \
	policy/context/secret_names.c policy/context/secret_names.h \
	policy/context/shell_state.c policy/context/shell_state.h \
	policy/eval/builtins.c policy/eval/builtins.h \
	policy/eval/call.c policy/eval/call.h \
	policy/eval/command.c \
	policy/eval/guesses.c \
	policy/eval/match.c policy/eval/match.h \
	policy/eval/parts.c policy/eval/parts.h \
	policy/eval/passes.c policy/eval/passes.h \
	policy/eval/reasons.c policy/eval/reasons.h \
	policy/eval/redirects.c \
	policy/eval/scopes.c policy/eval/scopes.h \
	policy/eval/substitutions.c \
	policy/eval/unfiltered.c policy/eval/unfiltered.h \
	policy/eval/variables.c policy/eval/variables.h \
	policy/eval/walk.c policy/eval/walk.h \
	policy/grants/actions.c policy/grants/actions.h \
	policy/grants/folders.c policy/grants/folders.h \
	policy/grants/grant_key.c policy/grants/grant_key.h \
	policy/grants/registries.c policy/grants/registries.h \
	policy/grants/searches.c policy/grants/searches.h \
	policy/grants/services.c policy/grants/services.h \
	policy/programs/arguments.c policy/programs/arguments.h \
	policy/programs/find.c policy/programs/find.h \
	policy/programs/git.c policy/programs/git.h \
	policy/programs/git_scope.c policy/programs/git_scope.h \
	policy/programs/runners.c policy/programs/runners.h \
	policy/programs/table.c policy/programs/table.h \
	policy/programs/wrappers.c policy/programs/wrappers.h \
	policy/programs/languages/graphql.c policy/programs/languages/graphql.h \
	policy/programs/languages/sed_awk_jq.c policy/programs/languages/sed_awk_jq.h \
	policy/programs/services/forge.c policy/programs/services/forge.h \
	policy/programs/services/forge_api.c policy/programs/services/forge_api.h \
	policy/programs/services/forge_commands.c policy/programs/services/forge_commands.h \
	policy/programs/services/git_remote.c policy/programs/services/git_remote.h \
	policy/programs/services/options.c policy/programs/services/options.h \
	policy/programs/services/remotes.c policy/programs/services/remotes.h \
	policy/rules/grant_scope.h \
	policy/rules/pattern.c policy/rules/pattern.h \
	policy/rules/rule.h \
	policy/rules/verdict.h \
	policy/shell/ast.h \
	policy/shell/braces.c policy/shell/braces.h \
	policy/shell/names.c policy/shell/names.h \
	policy/shell/parse_command.c \
	policy/shell/parse_compound.c \
	policy/shell/parse_expansion.c \
	policy/shell/parse_redirect.c \
	policy/shell/parse_word.c \
	policy/shell/parser.c policy/shell/parser.h \
	policy/shell/runner_guess.c policy/shell/runner_guess.h \
	policy/shell/wrapper_table.c policy/shell/wrapper_table.h
nodist_libpolicy_a_SOURCES = generated/policy_builtin.c
CLEANFILES += generated/policy_builtin.c

generated/policy_builtin.c: $(top_srcdir)/conf/policy.yaml $(top_srcdir)/conf/policy-cautious.yaml \
    $(top_srcdir)/conf/policy-trusting.yaml $(top_srcdir)/conf/policy-strict.yaml \
    $(top_srcdir)/policy/local.mk
	$(AM_V_GEN)$(MKDIR_P) generated && { \
	    $(EMBED) policy_builtin_text $(top_srcdir)/conf/policy.yaml && \
	    $(EMBED) policy_cautious_text $(top_srcdir)/conf/policy-cautious.yaml && \
	    $(EMBED) policy_trusting_text $(top_srcdir)/conf/policy-trusting.yaml && \
	    $(EMBED) policy_strict_text $(top_srcdir)/conf/policy-strict.yaml; \
	} >$@.new && mv $@.new $@

EXTRA_PROGRAMS += tests/bench/policy_judge

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/policy/test_policy_calls
tests_unit_policy_test_policy_calls_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/policy/test_policy_extends
tests_unit_policy_test_policy_extends_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/policy/test_policy_file
tests_unit_policy_test_policy_file_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/policy/test_policy_default
tests_unit_policy_test_policy_default_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/policy/test_policy_tightening
tests_unit_policy_test_policy_tightening_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/policy/test_policy_unfiltered
tests_unit_policy_test_policy_unfiltered_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/policy/test_policy_team
tests_unit_policy_test_policy_team_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/policy/test_policy_levels
tests_unit_policy_test_policy_levels_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/policy/test_policy_scopes
tests_unit_policy_test_policy_scopes_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/policy/test_policy_lines
tests_unit_policy_test_policy_lines_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/policy/test_policy_services
tests_unit_policy_test_policy_services_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/policy/test_new_rules
tests_unit_policy_test_new_rules_LDADD = $(UNIT_LIBS)
endif
