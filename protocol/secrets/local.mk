libprotocol_a_SOURCES += \
	protocol/secrets/assignments.c protocol/secrets/assignments.h \
	protocol/secrets/credentials.c protocol/secrets/credentials.h \
	protocol/secrets/looks.c protocol/secrets/looks.h \
	protocol/secrets/names.c protocol/secrets/names.h \
	protocol/secrets/pattern.c protocol/secrets/pattern.h \
	protocol/secrets/printed.c protocol/secrets/printed.h \
	protocol/secrets/secret_value.c protocol/secrets/secret_value.h \
	protocol/secrets/secrets.c protocol/secrets/secrets.h \
	protocol/secrets/words.h
