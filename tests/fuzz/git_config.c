/* Any bytes that parse must say the same when written out, and no added program may pass. */
#include <stdint.h>
#include <string.h>

#include "agent/contain/guards/settings.h"
#include "lib/format/git_config.h"
#include "lib/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void
write_quoted(struct buf *out, const char *text, size_t length)
{
	buf_putc(out, '"');
	for (size_t i = 0; i < length; i++) {
		if (strchr("\"\\\n", text[i]) != NULL)
			buf_putc(out, '\\');
		buf_putc(out, (char)(text[i] == '\n' ? 'n' : text[i]));
	}
	buf_putc(out, '"');
}

static void
write_setting(struct buf *out, const struct git_setting *setting)
{
	const char *key = setting->key, *first = strchr(key, '.'), *last = strrchr(key, '.');

	if (first != NULL && first == last) {
		buf_printf(out, "[%.*s]", (int)(first - key), key);
	} else if (first != NULL) {
		buf_printf(out, "[%.*s ", (int)(first - key), key);
		write_quoted(out, first + 1, (size_t)(last - first - 1));
		buf_putc(out, ']');
	}
	buf_puts(out, last == NULL ? key : last + 1);
	if (setting->value != NULL) {
		buf_putc(out, '=');
		write_quoted(out, setting->value, strlen(setting->value));
	}
	buf_putc(out, '\n');
}

static void
check_objections(const struct buf *text)
{
	struct reach reach = { .root = "/nonexistent/app", .home = "/nonexistent" };
	struct settings_owner owner = { &reach, "/nonexistent/app/.git", text->length % 2 };
	struct buf armed = { 0 };

	buf_printf(&armed, "%s[core]\npager = x\n", buf_text(text));
	char *objection = settings_objection(&owner, text, &armed);
	if (objection == NULL || settings_objection(&owner, text, text) != NULL)
		abort();
	free(objection);
	buf_free(&armed);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct git_config config, again;
	struct buf text = { 0 };

	if (!git_config_parse((const char *)data, size, &config))
		return 0;
	for (size_t i = 0; i < config.count; i++)
		write_setting(&text, &config.settings[i]);
	if (!git_config_parse(buf_text(&text), text.length, &again) || again.count != config.count)
		abort();
	for (size_t i = 0; i < config.count; i++) {
		const struct git_setting *a = &config.settings[i], *b = &again.settings[i];

		if (!text_equal(a->key, b->key) ||
		    (a->value != b->value && !text_equal(a->value, b->value)))
			abort();
	}
	check_objections(&text);
	git_config_clear(&config);
	git_config_clear(&again);
	buf_free(&text);
	return 0;
}
