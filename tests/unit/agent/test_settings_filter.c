/* What is left of a tool's settings for a contained command. */
#include <string.h>

#include "agent/contain/reach/settings.h"
#include "tests/unit/unit.h"

#define ROUNDS 500

static void
expect(const char *path, const char *text, const char *wanted)
{
	struct buf out = { 0 };

	settings_filter(&out, path, text);
	assert_string_equal(buf_text(&out), wanted);
	buf_free(&out);
}

static void
test_each_format_keeps_what_is_harmless(void **state UNUSED)
{
	expect("/.npmrc",
	    "@a:registry=http://h:48/@a/\n//h/:_authToken=S\n_auth=S\n; old S\ninit-author-name=A\ncache=/c\n",
	    "@a:registry=http://h:48/@a/\ninit-author-name=A\n");
	expect("/.gitconfig",
	    "[user]\n\tsigningKey = A\n[credential]\n\thelper = !echo S\n[url \"ssh://git@h/\"]\n\tinsteadOf = https://S@h/\n",
	    "[user]\n\tsigningKey = A\n[url \"ssh://git@h/\"]\n\tinsteadOf = https://h/\n");
	expect("/pip.conf",
	    "[global]\nextra-index-url =\n  https://u:S@S@h/x\npassword = S\n  S\na = 1\n",
	    "[global]\nextra-index-url =\n  https://h/x\na = 1\n");
	expect("/config.toml",
	    "[a]\ntoken = \"\"\"\nS\n\"\"\"\nb = { token = \"S\" }\nc = [\n\"x\",\n]\n[env]\nD = \"S\"\n",
	    "[a]\nc = [\n\"x\",\n]\n");
	expect("/.yarnrc.yml", "npmScopes:\n  a:\n    npmAuthToken: >\n      S\n    b: c\n",
	    "npmScopes:\n  a:\n    b: c\n");
	expect("/gradle.properties",
	    "org.gradle.caching=true\nnexus=S\\\nS\nsystemProp.http.proxyPassword=S\n",
	    "org.gradle.caching=true\n");
	expect("/settings.xml",
	    "<s><servers><server><id>S</id></server></servers><!-- S --><proxy><password><![CDATA[<S>]]></password>"
	    "<host>h</host></proxy><url>https://u:S@h/</url><add key=\"a.password\" value=\"S\"/></s>",
	    "<s><proxy><host>h</host></proxy><url>https://h/</url></s>");
}

static void
test_no_mixture_shows_a_credential(void **state UNUSED)
{
	static const char *const harmless[] = { "[core]\n", "name = kept\n", "\n",
		"list = [1, [2]]\n", "url = https://h/kept\r\n", "long = a\\\nb\n" };
	static const char *const secret[] = { "token=SECRET\n", "Password = SECRET\r\n",
		"\"//h/:_authToken\" \"SECRET\"\n", "api_key: SECRET\n", "# token=SECRET\n",
		"secret = a\\\nSECRET\n", "proxy = http://me:SECRET/x@h\n", "export A_PAT=SECRET\n",
		"passwords = [\n\"SECRET\",\n]\n", "[http] extraHeader = SECRET\n",
		"a = b # token: SECRET\n" };
	unsigned seed = 16;

	for (int round = 0; round < ROUNDS; round++) {
		struct buf text = { 0 }, out = { 0 };

		buf_puts(&text, "first = kept\n");
		for (int lines = rand_r(&seed) % 12; lines > 0; lines--) {
			size_t pick = (size_t)rand_r(&seed);

			buf_puts(&text,
			    rand_r(&seed) % 2 ? harmless[pick % COUNT_OF(harmless)]
					      : secret[pick % COUNT_OF(secret)]);
		}
		settings_filter(&out, "/config", text.data);
		if (strstr(buf_text(&out), "SECRET") != NULL ||
		    strstr(buf_text(&out), "first") == NULL)
			fail_msg("%s\nbecame\n%s", text.data, buf_text(&out));
		buf_free(&text);
		buf_free(&out);
	}
}

static void
collect(void *arg, const char *path, bool is_settings)
{
	buf_printf(arg, "%s %s;", is_settings ? "settings" : "file", path);
}

static void
test_references(void **state UNUSED)
{
	struct buf found = { 0 };

	settings_references("[includeIf \"gitdir:~/w/\"]\n\tpath = \"a b\"\n[include] path=c # d\n"
			    "[tool]\n\tpath = /no\n\tsslKey = /no\n\texcludesFile = ~/e\n",
	    collect, &found);
	assert_string_equal(buf_text(&found), "settings a b;settings c;file ~/e;");
	buf_free(&found);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_each_format_keeps_what_is_harmless),
		cmocka_unit_test(test_no_mixture_shows_a_credential),
		cmocka_unit_test(test_references),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
