libbase_a_SOURCES = \
	lib/alloc.c lib/alloc.h \
	lib/base64.c lib/base64.h \
	lib/buf.c lib/buf.h \
	lib/error.c lib/error.h \
	lib/file.c lib/file.h \
	lib/json.c lib/json.h \
	lib/process.c lib/process.h \
	lib/process_keeper.c lib/process_keeper.h \
	lib/process_tree.c lib/process_tree.h \
	lib/regex.c lib/regex.h \
	lib/text.c lib/text.h \
	lib/words.c lib/words.h \
	lib/yaml.c lib/yaml.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_process
tests_unit_test_process_LDADD = $(UNIT_LIBS)
endif
