libbase_a_SOURCES = \
	lib/alloc.c lib/alloc.h \
	lib/buf.c lib/buf.h \
	lib/error.c lib/error.h \
	lib/file.c lib/file.h \
	lib/json.c lib/json.h \
	lib/regex.c lib/regex.h \
	lib/text.c lib/text.h \
	lib/words.c lib/words.h \
	lib/yaml.c lib/yaml.h
