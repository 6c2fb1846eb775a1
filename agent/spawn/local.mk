libagent_a_SOURCES += \
	agent/spawn/call_environment.c agent/spawn/call_environment.h \
	agent/spawn/capture.c agent/spawn/capture.h \
	agent/spawn/environment.c agent/spawn/environment.h \
	agent/spawn/envrc.c agent/spawn/envrc.h \
	agent/spawn/envrc_load.c agent/spawn/envrc_load.h \
	agent/spawn/job_program.c agent/spawn/job_program.h \
	agent/spawn/login_rights.c agent/spawn/login_rights.h \
	agent/spawn/login_shell.c agent/spawn/login_shell.h \
	agent/spawn/oneshot.c agent/spawn/oneshot.h \
	agent/spawn/search_path.c agent/spawn/search_path.h \
	agent/spawn/spawn.c agent/spawn/spawn.h \
	agent/spawn/variables.c agent/spawn/variables.h

nodist_libagent_a_SOURCES += agent/spawn/envrc_script.c agent/spawn/login_script.c
CLEANFILES += agent/spawn/envrc_script.c agent/spawn/login_script.c
EXTRA_DIST += agent/spawn/envrc.bash agent/spawn/login.sh

agent/spawn/envrc_script.c: agent/spawn/envrc.bash
	$(AM_V_GEN)$(MKDIR_P) agent/spawn && \
	    $(EMBED) envrc_script $(top_srcdir)/agent/spawn/envrc.bash >$@.new && mv $@.new $@

agent/spawn/login_script.c: agent/spawn/login.sh
	$(AM_V_GEN)$(MKDIR_P) agent/spawn && \
	    $(EMBED) login_script $(top_srcdir)/agent/spawn/login.sh >$@.new && mv $@.new $@

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/agent/test_variables
tests_unit_agent_test_variables_LDADD = $(UNIT_LIBS)
endif
