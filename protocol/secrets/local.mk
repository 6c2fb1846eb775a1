libprotocol_a_SOURCES += \
	protocol/secrets/secret_value.c protocol/secrets/secret_value.h \
	protocol/secrets/secrets.c protocol/secrets/secrets.h
