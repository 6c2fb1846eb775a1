libagent_a_SOURCES += \
	agent/contain/network/destination.c agent/contain/network/destination.h \
	agent/contain/network/dial.c agent/contain/network/dial.h \
	agent/contain/network/dns.c agent/contain/network/dns.h \
	agent/contain/network/gate.h \
	agent/contain/network/network.c agent/contain/network/network.h \
	agent/contain/network/options.h \
	agent/contain/network/proxy.c \
	agent/contain/network/proxy_request.c agent/contain/network/proxy_request.h \
	agent/contain/network/relay.c agent/contain/network/relay.h \
	agent/contain/network/state.h \
	agent/contain/network/steer.c \
	agent/contain/network/verdicts.c agent/contain/network/verdicts.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/agent/test_network
tests_unit_agent_test_network_LDADD = $(UNIT_LIBS)
endif
