libbase_a_SOURCES = \
	lib/alloc.c lib/alloc.h \
	lib/base64.c lib/base64.h \
	lib/buf.c lib/buf.h \
	lib/clock.c lib/clock.h \
	lib/db.c lib/db.h \
	lib/db_checkpoint.c lib/db_checkpoint.h \
	lib/diff.c lib/diff.h \
	lib/error.c lib/error.h \
	lib/file.c lib/file.h \
	lib/http_client.c lib/http_client.h \
	lib/http_curl.c lib/http_loopback.c lib/http_transport.h \
	lib/http_reader.c lib/http_reader.h \
	lib/http_refusal.c lib/http_refusal.h \
	lib/http_server.c lib/http_server.h lib/http_connection.h lib/http_request.c \
	lib/json.c lib/json.h \
	lib/json_read.c lib/json_read.h \
	lib/json_write.c lib/json_write.h \
	lib/jsonc.c lib/jsonc.h \
	lib/libcurl.c lib/libcurl.h \
	lib/log.c lib/log.h \
	lib/loop.c lib/loop.h \
	lib/path.c lib/path.h \
	lib/peer.c lib/peer.h \
	lib/process.c lib/process.h \
	lib/process_keeper.c lib/process_keeper.h \
	lib/process_tree.c lib/process_tree.h \
	lib/regex.c lib/regex.h \
	lib/secret.c lib/secret.h \
	lib/sse.c lib/sse.h \
	lib/task.c lib/task.h \
	lib/text.c lib/text.h \
	lib/timer.c lib/timer.h \
	lib/toml.c lib/toml.h \
	lib/toml_edit.c lib/toml_edit.h \
	lib/url.c lib/url.h \
	lib/words.c lib/words.h \
	lib/yaml.c lib/yaml.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_inputs tests/unit/test_text
tests_unit_test_inputs_LDADD = $(UNIT_LIBS)
tests_unit_test_text_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/test_db tests/unit/test_json
tests_unit_test_db_LDADD = $(UNIT_LIBS)
tests_unit_test_json_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/test_process
tests_unit_test_process_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/test_http_client tests/unit/test_http_reader
tests_unit_test_http_client_LDADD = $(UNIT_LIBS)
tests_unit_test_http_reader_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/test_http_stream
tests_unit_test_http_stream_LDADD = $(UNIT_LIBS)
endif
