libagent_a_SOURCES += \
	agent/contain/linux/sockets/account.c agent/contain/linux/sockets/account.h \
	agent/contain/linux/sockets/caller.c agent/contain/linux/sockets/caller.h \
	agent/contain/linux/sockets/copies.c agent/contain/linux/sockets/copies.h \
	agent/contain/linux/sockets/diag.c agent/contain/linux/sockets/diag.h \
	agent/contain/linux/sockets/handlers.h \
	agent/contain/linux/sockets/keeper.c agent/contain/linux/sockets/keeper.h \
	agent/contain/linux/sockets/listeners.c agent/contain/linux/sockets/listeners.h \
	agent/contain/linux/sockets/make.c \
	agent/contain/linux/sockets/sockets.c agent/contain/linux/sockets/sockets.h \
	agent/contain/linux/sockets/tcp.c \
	agent/contain/linux/sockets/trial.c agent/contain/linux/sockets/trial.h \
	agent/contain/linux/sockets/udp.c \
	agent/contain/linux/sockets/unix.c
