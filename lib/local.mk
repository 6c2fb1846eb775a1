libbase_a_SOURCES = \
	lib/alloc.c lib/alloc.h \
	lib/arena.c lib/arena.h \
	lib/base64.c lib/base64.h \
	lib/budget.c lib/budget.h \
	lib/buf.c lib/buf.h \
	lib/clock.c lib/clock.h \
	lib/error.c lib/error.h \
	lib/glob.c lib/glob.h \
	lib/log.c lib/log.h \
	lib/loop.c lib/loop.h \
	lib/regex.c lib/regex.h \
	lib/secret.c lib/secret.h \
	lib/shell_words.c lib/shell_words.h \
	lib/spelling.c lib/spelling.h \
	lib/text.c lib/text.h \
	lib/db/checkpoint.c lib/db/checkpoint.h \
	lib/db/db.c lib/db/db.h \
	lib/format/diff.c lib/format/diff.h \
	lib/format/encoding.c lib/format/encoding.h \
	lib/format/front_matter.c lib/format/front_matter.h \
	lib/format/git_config.c lib/format/git_config.h \
	lib/format/json.c lib/format/json.h \
	lib/format/json_format.c \
	lib/format/json_number.c lib/format/json_number.h \
	lib/format/json_parse.c lib/format/json_parse.h \
	lib/format/json_verbatim.c lib/format/json_verbatim.h \
	lib/format/jsonc.c lib/format/jsonc.h \
	lib/format/jsonc_edit.c lib/format/jsonc_edit.h \
	lib/format/patch.c lib/format/patch.h \
	lib/format/toml.c lib/format/toml.h \
	lib/format/toml_edit.c lib/format/toml_edit.h \
	lib/format/yaml.c lib/format/yaml.h \
	lib/http/client.c lib/http/client.h \
	lib/http/framing.c lib/http/framing.h \
	lib/http/internal.h \
	lib/http/linger.c lib/http/linger.h \
	lib/http/request.c lib/http/request.h \
	lib/http/response.c \
	lib/http/server.c lib/http/server.h \
	lib/http/sse.c lib/http/sse.h \
	lib/http/url.c lib/http/url.h \
	lib/os/descriptor.c lib/os/descriptor.h \
	lib/os/file.c lib/os/file.h \
	lib/os/file_journal.c lib/os/file_journal.h \
	lib/os/file_system.h \
	lib/os/file_system_linux.c \
	lib/os/file_update.c \
	lib/os/folder.c lib/os/folder.h \
	lib/os/label.h \
	lib/os/label_linux.c \
	lib/os/local_socket.h \
	lib/os/local_socket_linux.c \
	lib/os/mailbox.c lib/os/mailbox.h \
	lib/os/misnamed.c lib/os/misnamed.h \
	lib/os/path.c lib/os/path.h \
	lib/os/path_linux.c \
	lib/os/peer.h \
	lib/os/peer_linux.c \
	lib/os/process.c lib/os/process.h \
	lib/os/process_keeper.c lib/os/process_keeper.h \
	lib/os/process_options.h \
	lib/os/process_tree.h \
	lib/os/process_tree_linux.c \
	lib/os/task.c lib/os/task.h \
	lib/os/thread.c lib/os/thread.h \
	lib/os/usage.h \
	lib/os/usage_linux.c \
	lib/os/worker.c lib/os/worker.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/lib/test_files
tests_unit_lib_test_files_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/lib/test_glob
tests_unit_lib_test_glob_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/lib/test_inputs tests/unit/lib/test_text
tests_unit_lib_test_inputs_LDADD = $(UNIT_LIBS)
tests_unit_lib_test_text_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/lib/test_db tests/unit/lib/test_json
tests_unit_lib_test_db_LDADD = $(UNIT_LIBS)
tests_unit_lib_test_json_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/lib/test_process
tests_unit_lib_test_process_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/lib/test_http_client
tests_unit_lib_test_http_client_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/lib/test_patch
tests_unit_lib_test_patch_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/lib/test_buf
tests_unit_lib_test_buf_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/lib/test_resolver_fork
tests_unit_lib_test_resolver_fork_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/lib/test_http_stream
tests_unit_lib_test_http_stream_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/lib/test_http_framing
tests_unit_lib_test_http_framing_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/lib/test_budget
tests_unit_lib_test_budget_LDADD = $(UNIT_LIBS)
endif
