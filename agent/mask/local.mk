libagent_a_SOURCES += \
	agent/mask/folder_watch.h agent/mask/folder_watch_linux.c \
	agent/mask/masker.c agent/mask/masker.h \
	agent/mask/masks.c agent/mask/masks.h \
	agent/mask/secret_files.c agent/mask/secret_files.h \
	agent/mask/sources.c agent/mask/sources.h \
	agent/mask/stream.c agent/mask/stream.h \
	agent/mask/values.c agent/mask/values.h \
	agent/mask/walk.c agent/mask/walk.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/agent/test_masks tests/unit/agent/test_secret_files
check_PROGRAMS += tests/unit/agent/test_mask_stream
tests_unit_agent_test_mask_stream_LDADD = $(UNIT_LIBS)
tests_unit_agent_test_masks_LDADD = $(UNIT_LIBS)
tests_unit_agent_test_secret_files_LDADD = $(UNIT_LIBS)
endif
