/* GET requests made side by side under one deadline, for commands that must not hang. */
#ifndef CLI_PROBE_H
#define CLI_PROBE_H

#include "cli/client.h"

struct probe {
	char *target;  /* owned: a route of the hub, or another server's URL, which gets no token */
	json_t *reply; /* the JSON of an answer with status 200, or NULL: then see `err` */
	int status;    /* 0 if no answer came */
	struct error err;

	struct client *client;
	struct http_fetch *fetch;
};

/* Give each a `target` and zeros. A missed deadline is ERR_TIMEOUT. */
void probes_run(struct client *client, struct probe *probes, size_t count, double timeout_s);
void probe_clear(struct probe *probe);

#endif
