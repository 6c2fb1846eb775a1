#include "agent/models/loader.h"

#include <string.h>
#include <unistd.h>

#include "agent/models/model_error.h"
#include "agent/spawn/spawn.h"
#include "lib/http/url.h"
#include "lib/loop.h"
#include "lib/os/path.h"
#include "lib/shell_words.h"
#include "lib/text.h"

#define QUOTED_MAX_BYTES 400

struct loader {
	struct agent *agent;
	json_t *server, *model;
	char *lms; /* NULL: the API */
	size_t ejected;
	json_int_t context_length;
	bool is_loading, is_putting_back;
	struct error err;
	struct http_fetch *fetch;
	struct process *process;
	struct buf output;
	struct timer *step, *deadline;
	void (*done)(const struct error *err, void *arg);
	void *arg;
};

static char *
find_lms(const struct agent *agent, struct error *err)
{
	struct helper_search search = spawn_helper_search(agent);
	char *folder = path_join(agent->home, ".lmstudio/bin");

	search.last_resort = folder;
	char *lms = helper_find(&search, "lms", err);
	free(folder);
	return lms;
}

/* The API has no field for the GPU's share. */
static char *
choose_lms(const struct agent *agent, const struct probe_result *probed, struct error *why_not)
{
	struct error ignored;
	struct url url;

	if (probed->format == LIST_LM_STUDIO &&
	    json_get_text(agent->options->settings, "gpu_offload") == NULL)
		return NULL;
	if (url_parse(json_get_text(probed->server, "url"), &url, &ignored) == -1 ||
	    !url_is_loopback(&url))
		return NULL;
	return find_lms(agent, why_not);
}

int
loader_check(const struct agent *agent, const struct probe_result *probed, struct error *err)
{
	const char *url = json_get_text(probed->server, "url");

	if (probed->format == LIST_LM_STUDIO)
		return 0;
	if (probed->format == LIST_OPENAI)
		return error_set(err, ERR_MODEL_FAILED,
		    "the server at %s is not LM Studio; load and eject its models there", url);

	struct error why_not = { .message = "this is another machine" };
	char *lms = choose_lms(agent, probed, &why_not);
	int status = lms != NULL
	    ? 0
	    : error_set(err, ERR_MODEL_FAILED,
		  "the LM Studio at %s loads models only through `lms` on its own machine; put that on the agent's PATH, or update LM Studio to 0.4 (%s)",
		  url, why_not.message);
	free(lms);
	return status;
}

void
loader_cancel(struct loader *loader)
{
	if (loader == NULL)
		return;
	http_fetch_cancel(loader->fetch);
	if (loader->process != NULL)
		process_free(loader->process);
	timer_free(loader->step);
	timer_free(loader->deadline);
	json_decref(loader->server);
	json_decref(loader->model);
	buf_free(&loader->output);
	free(loader->lms);
	free(loader);
}

static void
finish(struct loader *loader, bool failed)
{
	struct loader finished = *loader;

	loader_cancel(loader);
	finished.done(failed ? &finished.err : NULL, finished.arg);
}

static void
note_failure(struct loader *loader, const char *cause)
{
	char *quoted = text_escaped(cause, QUOTED_MAX_BYTES);
	const char *id = json_get_text(loader->model, "id");

	if (loader->is_loading)
		error_set(&loader->err, ERR_MODEL_FAILED,
		    "cannot load %s with %lld tokens of context (%s); eject another model, or ask for less (--min-context)",
		    id, loader->context_length, quoted);
	else
		error_set(&loader->err, ERR_MODEL_FAILED,
		    "cannot eject %s (%s); see LM Studio's log", id, quoted);
	free(quoted);
}

/* `cause` is NULL if the step succeeded. */
static void
end_step(struct loader *loader, const char *cause)
{
	json_int_t before = json_get_integer(loader->model, "context_length", 0);

	if (loader->is_putting_back) {
		finish(loader, true);
		return;
	}
	if (cause != NULL)
		note_failure(loader, cause);
	if (cause == NULL && !loader->is_loading) {
		loader->ejected++;
		timer_start(loader->step, 0);
	} else if (cause != NULL && loader->is_loading && before > 0) {
		loader->is_putting_back = true;
		loader->context_length = before;
		timer_start(loader->step, 0);
	} else {
		finish(loader, cause != NULL);
	}
}

static void
on_response(struct http_response *response, void *arg)
{
	struct loader *loader = arg;
	json_t *body = http_response_json(response);
	const char *cause =
	    response->ending != HTTP_COMPLETE ? response->failure : model_error_message(body);

	loader->fetch = NULL;
	if (cause == NULL && response->status != 200)
		cause = "the server refused it";
	end_step(loader, cause);
	json_decref(body);
}

static void
post(struct loader *loader, const char *action, json_t *body_take)
{
	char *list = list_format_url(LIST_LM_STUDIO, json_get_text(loader->server, "url"));
	char *url = xasprintf("%s/%s", list, action);
	struct http_options options = { .url = url,
		.bearer = json_get_text(loader->server, "key"),
		.json = body_take,
		.max_bytes = MIB(1) };

	loader->fetch = http_fetch_start(loader->agent->http, &options, on_response, loader);
	json_decref(body_take);
	free(url);
	free(list);
}

/* The cause comes last, after any progress bar. */
static void
on_output(void *arg, enum process_stream stream UNUSED, const char *bytes, size_t length)
{
	struct buf *output = &((struct loader *)arg)->output;

	buf_append(output, bytes, length);
	if (output->length > QUOTED_MAX_BYTES)
		buf_consume(output, output->length - QUOTED_MAX_BYTES);
}

static void
on_exited(void *arg, int exit_code)
{
	struct loader *loader = arg;
	char *cause = xasprintf("lms exited with %d: %s", exit_code, buf_text(&loader->output));

	process_free(loader->process);
	loader->process = NULL;
	buf_truncate(&loader->output, 0);
	end_step(loader, exit_code != 0 ? cause : NULL);
	free(cause);
}

static void
run_lms(struct loader *loader, const char *id)
{
	const char *gpu = json_get_text(loader->agent->options->settings, "gpu_offload");
	struct error err;
	struct url url;

	if (*id == '-' || url_parse(json_get_text(loader->server, "url"), &url, &err) == -1) {
		end_step(loader, "lms would take its name for a flag");
		return;
	}
	char *port = xasprintf("%d", url.port), *tokens = xasprintf("%lld", loader->context_length);
	const char *load[] = { loader->lms, "load", id, "--context-length", tokens, "--gpu",
		gpu != NULL ? gpu : "max", "--yes", "--port", port, NULL };
	const char *unload[] = { loader->lms, "unload", id, "--port", port, NULL };
	const struct helper_search search = spawn_helper_search(loader->agent);
	char **env = helper_environment(&search, "NO_COLOR=1");
	struct process_options options = { .argv = loader->is_loading ? load : unload,
		.env = (const char *const *)env,
		.cwd = "/",
		.merge_stderr = true,
		.output = on_output,
		.exited = on_exited,
		.arg = loader };

	loader->process = spawn(loader->agent, &options, SPAWN_UNCONFINED, &err);
	shell_words_free(env);
	free(port);
	free(tokens);
	if (loader->process == NULL)
		end_step(loader, err.message);
}

/* Loading a model that is resident would add a second instance, so each is ejected first. */
static void
on_step(void *arg)
{
	struct loader *loader = arg;
	const json_t *instance =
	    json_array_get(json_object_get(loader->model, "instances"), loader->ejected);
	const char *id = json_get_text(instance != NULL ? instance : loader->model, "id");

	loader->is_loading = instance == NULL;
	if (loader->is_loading && loader->context_length == 0)
		finish(loader, false);
	else if (loader->lms != NULL)
		run_lms(loader, id);
	else if (loader->is_loading)
		post(loader, "load",
		    json_build(
			"{s:s, s:I}", "model", id, "context_length", loader->context_length));
	else
		post(loader, "unload", json_build("{s:s}", "instance_id", id));
}

static void
on_deadline(void *arg)
{
	struct loader *loader = arg;

	if (!loader->is_putting_back)
		note_failure(loader, "it took more than ten minutes");
	finish(loader, true);
}

struct loader *
loader_start(struct agent *agent, const struct probe_result *probed, const json_t *model,
    json_int_t context_length, void (*done)(const struct error *err, void *arg), void *arg)
{
	struct loader *loader = xmalloc(sizeof(*loader));

	*loader = (struct loader){
		.agent = agent,
		.server = json_incref(probed->server),
		.model = json_incref((json_t *)model),
		.lms = choose_lms(agent, probed, &(struct error){ 0 }),
		.context_length = context_length,
		.step = timer_new(agent->base, on_step, loader),
		.deadline = timer_new(agent->base, on_deadline, loader),
		.done = done,
		.arg = arg,
	};
	timer_start(loader->step, 0);
	timer_start(loader->deadline, LOADER_TIMEOUT_S);
	return loader;
}
