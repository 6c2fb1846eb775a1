libprotocol_a_SOURCES += \
	protocol/secrets/names.c \
	protocol/secrets/pattern.c protocol/secrets/pattern.h \
	protocol/secrets/secret_value.c protocol/secrets/secret_value.h \
	protocol/secrets/secrets.c protocol/secrets/secrets.h \
	protocol/secrets/words.h
