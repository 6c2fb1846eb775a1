#include "lib/format/yaml.h"

#include <string.h>
#include <strings.h>
#include <yaml.h>

#include "lib/text.h"

#define MAX_DEPTH 16
#define MAX_KEYS 1000
#define COLON_AND_NBSP ":\xc2\xa0"
#define NBSP_REFUSAL "a no-break space follows the colon; type a plain one"
#define TAG_REFUSAL \
	"in YAML a leading ! starts a tag, and does not mean \"not\"; remove it, or quote a value that starts with one"

struct reader {
	yaml_parser_t parser;
	yaml_event_t event;
	const char *name, *text;
	size_t length;
	struct error *err;
};

static int
event_line(const struct reader *reader)
{
	return (int)reader->event.start_mark.line + 1;
}

static int
refuse(const struct reader *reader, int line, const char *cause)
{
	return error_set(reader->err, ERR_BAD_REQUEST, "%s:%d: %s", reader->name, line, cause);
}

static int
line_at(const struct reader *reader, size_t offset)
{
	int line = 1;

	for (size_t i = 0; i < offset && i < reader->length; i++)
		line += reader->text[i] == '\n';
	return line;
}

/* As around text that was copied from a chat or a README. */
static bool
is_fence_at(const struct reader *reader, int line)
{
	const char *fence = memmem(reader->text, reader->length, "```", 3);

	return fence != NULL && line_at(reader, (size_t)(fence - reader->text)) == line;
}

static int
refuse_syntax(const struct reader *reader)
{
	const yaml_parser_t *parser = &reader->parser;
	const char *problem = parser->problem != NULL ? parser->problem : "not valid YAML";
	const char *advice = "";
	int line = (int)parser->problem_mark.line + 1;
	const char *nbsp =
	    memmem(reader->text, reader->length, COLON_AND_NBSP, strlen(COLON_AND_NBSP));

	if (parser->error == YAML_READER_ERROR) {
		line = line_at(reader, parser->problem_offset);
		advice = "; save the file as UTF-8 text";
	} else if (is_fence_at(reader, line)) {
		return refuse(reader, line,
		    "this is a Markdown code fence, which is no part of YAML; remove the lines with ```");
	} else if (nbsp != NULL && line_at(reader, (size_t)(nbsp - reader->text)) <= line) {
		return refuse(reader, line_at(reader, (size_t)(nbsp - reader->text)), NBSP_REFUSAL);
	} else if (parser->context != NULL && strstr(parser->context, " a tag") != NULL) {
		return refuse(reader, line, TAG_REFUSAL);
	} else if (strstr(problem, "escape") != NULL || strstr(problem, "hexdecimal") != NULL) {
		advice = "; put the value in single quotes, where a backslash is plain text";
	} else if (strstr(problem, "cannot start any token") != NULL || strstr(problem, "tab")) {
		advice =
		    "; indent with spaces, not tabs, and quote a value that starts with a symbol";
	} else if (strstr(problem, "mapping values") != NULL) {
		advice = "; check the indentation, and quote a value that holds \": \"";
	} else if (text_equal(parser->context, "while scanning a quoted scalar")) {
		line = (int)parser->context_mark.line + 1;
		advice = "; close the quote";
	}
	return error_set(
	    reader->err, ERR_BAD_REQUEST, "%s:%d: %s%s", reader->name, line, problem, advice);
}

static int
advance(struct reader *reader)
{
	yaml_event_delete(&reader->event);
	return yaml_parser_parse(&reader->parser, &reader->event) ? 0 : refuse_syntax(reader);
}

static int
read_scalar(struct reader *reader, struct node *node, bool is_root)
{
	const char *text = (const char *)reader->event.data.scalar.value;
	size_t length = reader->event.data.scalar.length;

	for (size_t at = 0, size; at < length; at += size) {
		uint32_t codepoint;
		size = utf8_decode(text + at, length - at, &codepoint);
		if (size == 0 ||
		    (unicode_is_control(codepoint) && codepoint != '\n' && codepoint != '\t'))
			return refuse(reader, event_line(reader),
			    "a backslash in double quotes made a control character (\"\\b\" is a "
			    "backspace); use single quotes, or write the backslash twice");
	}
	if (reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
	    (length == 0 || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0))
		return 0;
	/* Below its key, or as the whole file, this was meant as a map. */
	if (reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
	    (is_root || event_line(reader) > node->line) &&
	    text_starts_with(strpbrk(text, ": "), COLON_AND_NBSP))
		return refuse(reader, event_line(reader), NBSP_REFUSAL);
	node->kind = NODE_TEXT;
	node->text = xstrndup(text, length);
	return 0;
}

static struct node *
add_item(struct node *parent)
{
	/* The capacity is the next power of two. */
	if ((parent->count & (parent->count - 1)) == 0)
		parent->items =
		    xreallocarray(parent->items, parent->count * 2, sizeof(struct node));
	struct node *item = &parent->items[parent->count++];
	*item = (struct node){ 0 };
	return item;
}

/* A tag is no part of its value, so "! ^rm" would read as "^rm". YAML's own change nothing here. */
static bool
has_foreign_tag(const yaml_event_t *event)
{
	const yaml_char_t *tag = event->type == YAML_SCALAR_EVENT ? event->data.scalar.tag
	    : event->type == YAML_SEQUENCE_START_EVENT            ? event->data.sequence_start.tag
	    : event->type == YAML_MAPPING_START_EVENT             ? event->data.mapping_start.tag
								  : NULL;

	return tag != NULL && !text_equal((const char *)tag, YAML_STR_TAG) &&
	    !text_equal((const char *)tag, YAML_SEQ_TAG) &&
	    !text_equal((const char *)tag, YAML_MAP_TAG) &&
	    !text_equal((const char *)tag, YAML_BOOL_TAG) &&
	    !text_equal((const char *)tag, YAML_INT_TAG) &&
	    !text_equal((const char *)tag, YAML_FLOAT_TAG);
}

static int
read_key(struct reader *reader, const struct node *map, struct node *item)
{
	item->line = event_line(reader);
	if (reader->event.type != YAML_SCALAR_EVENT)
		return refuse(reader, item->line, "a key must be plain text");
	if (has_foreign_tag(&reader->event))
		return refuse(reader, item->line, TAG_REFUSAL);
	if (map->count > MAX_KEYS)
		return refuse(reader, item->line, "more than 1000 keys in one map");
	item->key = xstrdup((const char *)reader->event.data.scalar.value);

	const struct node *first = node_find(map, item->key);
	if (first != item)
		return error_set(reader->err, ERR_BAD_REQUEST,
		    "%s:%d: duplicate key \"%s\" (first on line %d); keep one of them",
		    reader->name, item->line, item->key, first->line);
	return advance(reader);
}

/* Reads the node that begins with the current event, and stops on its last event. */
static int
read_node(struct reader *reader, struct node *node, int depth)
{
	yaml_event_type_t type = reader->event.type;

	if (node->line == 0)
		node->line = event_line(reader);
	if (has_foreign_tag(&reader->event))
		return refuse(reader, event_line(reader), TAG_REFUSAL);
	if (type == YAML_SCALAR_EVENT)
		return read_scalar(reader, node, depth == 1);
	if (type == YAML_ALIAS_EVENT)
		return refuse(reader, event_line(reader),
		    "aliases (*name) are not supported; repeat the value, or quote the *");
	if (depth > MAX_DEPTH)
		return refuse(reader, event_line(reader), "nested more than 16 levels deep");

	node->kind = type == YAML_MAPPING_START_EVENT ? NODE_MAP : NODE_LIST;
	for (;;) {
		if (advance(reader) == -1)
			return -1;
		type = reader->event.type;
		if (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT)
			return 0;
		struct node *item = add_item(node);
		if (node->kind == NODE_MAP && read_key(reader, node, item) == -1)
			return -1;
		if (read_node(reader, item, depth + 1) == -1)
			return -1;
	}
}

/* Empty documents, such as the one after a closing "---", hold nothing that could be lost. */
static int
read_stream(struct reader *reader, struct node *root)
{
	while (reader->event.type != YAML_STREAM_END_EVENT) {
		if (advance(reader) == -1)
			return -1;
		if (reader->event.type != YAML_DOCUMENT_START_EVENT)
			continue;

		struct node extra = { 0 };
		int line = event_line(reader);
		struct node *target = root->kind == NODE_EMPTY ? root : &extra;
		int status = advance(reader) == -1 ? -1 : read_node(reader, target, 1);
		if (status == 0 && extra.kind != NODE_EMPTY)
			status =
			    refuse(reader, line, "a second document starts here; remove the ---");
		node_clear(&extra);
		if (status == -1)
			return -1;
	}
	return 0;
}

int
node_parse(const char *name, const char *text, size_t length, struct node *root, struct error *err)
{
	struct reader reader = { .name = name, .text = text, .length = length, .err = err };

	*root = (struct node){ 0 };
	xcheck(yaml_parser_initialize(&reader.parser) ? &reader : NULL);
	yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, length);
	int status = read_stream(&reader, root);
	yaml_event_delete(&reader.event);
	yaml_parser_delete(&reader.parser);
	if (status == -1)
		node_clear(root);
	else if (root->line == 0)
		root->line = 1;
	return status;
}

void
node_clear(struct node *node)
{
	for (size_t i = 0; i < node->count; i++)
		node_clear(&node->items[i]);
	free(node->items);
	free(node->key);
	free(node->text);
	*node = (struct node){ 0 };
}

const struct node *
node_find(const struct node *map, const char *key)
{
	for (size_t i = 0; map != NULL && map->kind == NODE_MAP && i < map->count; i++)
		if (strcasecmp(map->items[i].key, key) == 0)
			return &map->items[i];
	return NULL;
}

bool
node_to_bool(const struct node *node, bool *value)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on" };

	for (size_t i = 0; node->kind == NODE_TEXT && i < COUNT_OF(words); i++) {
		if (strcasecmp(node->text, words[i]) == 0) {
			*value = i % 2 == 1;
			return true;
		}
	}
	return false;
}

json_t *
node_to_json(const struct node *node)
{
	if (node->kind == NODE_EMPTY || node->kind == NODE_TEXT)
		return node->kind == NODE_TEXT ? json_text(node->text) : json_null();
	json_t *value = node->kind == NODE_MAP ? json_object() : json_array();

	for (size_t i = 0; i < node->count; i++)
		if (node->kind == NODE_MAP)
			json_object_set_new(
			    value, node->items[i].key, node_to_json(&node->items[i]));
		else
			json_array_append_new(value, node_to_json(&node->items[i]));
	return value;
}
