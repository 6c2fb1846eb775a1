/* Every secret here is made up. In the tables, « and » enclose what is to be masked. */
/* NOLINTBEGIN(bugprone-suspicious-missing-comma): the cases are put together from macros */
#include <string.h>

#include "agent/mask/masker.h"
#include "agent/mask/sources.h"
#include "lib/clock.h"
#include "lib/regex.h"
#include "lib/text.h"
#include "protocol/secrets/looks.h"
#include "protocol/secrets/secrets.h"
#include "tests/unit/dice.h"
#include "tests/unit/unit.h"

#define DRAWN "q7Zr2LmX9vKp4TnW8sYb3HdF"
#define KEY_LINE "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
#define BEGIN "-----BEGIN PRIVATE KEY-----"
#define END "-----END PRIVATE KEY-----"

static char *
replaced(const char *text, const char *pattern, const char *replacement)
{
	struct error err;
	struct regex *regex = regex_compile(pattern, 0, &err);
	struct buf out = { 0 };

	regex_replace(regex, text, strlen(text), replacement, &out);
	regex_free(regex);
	return buf_take(&out);
}

static char *
masked_from(struct masker *masker, const char *text, size_t start, bool is_screen)
{
	struct buf out = { 0 };

	if (!masker_apply(
		masker, &(struct masker_text){ text, strlen(text), start, is_screen }, &out))
		buf_puts(&out, text + start);
	return buf_take(&out);
}

static void
expect(struct masker *masker, const char *marked)
{
	char *text = replaced(marked, "«|»", ""), *wanted = replaced(marked, "«[^»]*»", "█");
	char *masked = masked_from(masker, text, 0, false);
	char *got = replaced(masked, "\\[masked:[0-9a-f]{8}\\]", "█");

	assert_string_equal(got, wanted);
	free(text);
	free(wanted);
	free(masked);
	free(got);
}

static bool
add_file(struct masker *masker, const char *path, const char *text)
{
	const struct buf contents = { (char *)text, strlen(text) };

	return sources_may_hold_secrets(path) &&
	    sources_add_file(masker_values(masker), path, &contents, VALUE_IN_PIECES);
}

static void
test_masks_by_form(void **state UNUSED)
{
	static const char *const cases[] = {
		"origin\thttps://me:«s3cretpw»@example.com/a.git (fetch)",
		"remote.origin.url=https://«" DRAWN "»@example.com/a.git",
		"redis://:«swordfish»@cache:6379 postgres://u:«p@ss-w0rd»@db/app",
		"github.token=«abc123def456»",
		"http.extraheader=AUTHORIZATION: basic «eDphYmNkZWY=»",
		"-DB_PASSWORD=«swordfish»\n+API_TOKEN=«my-old-token»\n PORT=3000",
		"export STRIPE_KEY='«abc123def»' PGPASS=«hunter2» make",
		"AWS_SECRET_ACCESS_KEY=«/JalrXUtnFEMI/K7MDENG/bPxRfiCYz8Qk2LmN4x»",
		" 812 ?  S  0:00 node a.js --password=«swordfish» --token «abc123def» --api-key «top-secret-one»",
		"app --password «swordfish» -v -token «abc123def» --user me:«hunter2»",
		"aws configure set aws_secret_access_key «abc123def»; echo «hunter2» | docker login --password-stdin",
		"CREATE USER a WITH PASSWORD '«hunter2»';",
		" 813 ?  S  0:00 mysql -u root -p«hunter2» app",
		"curl -u me:«hunter2» https://example.com/?a=1&access_token=«abc123def»&b=2",
		"Server=db;User Id=sa;Password=«Swordfish»;Encrypt=true",
		"{\"apiKey\": \"«" DRAWN "»\", \"port\": 80}",
		"{\\\"client_secret\\\":\\\"«a1b2c3d4e5»\\\"}",
		"\"args\": [\n  \"--token\",\n  \"«abc123def»\"\n]",
		"db:\n  password: «hunter2»\n  host: db",
		"SECRET_KEY = '«django-insecure-k#9v@2m!x8(q»'",
		"app.config['SECRET_KEY'] = \"«correct-horse-battery»\"",
		"//registry.npmjs.org/:_authToken=«abc123def456»",
		"ghp_«0123456789abcdefghijABCDEFGHIJ012345» sk-«proj-" DRAWN
		"» AKIA«Q2WX7ZK4LM9PRT5V»",
		"eyJ«hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl»",
		"Cookie: theme=dark; sid=«" DRAWN "»",
		BEGIN "\n«" KEY_LINE "»\n«" KEY_LINE "»\n«AbC=»\n" END "\n"
		      "plain",
		"k.pem:1:" BEGIN "\nk.pem:2:«" KEY_LINE "»\nk.pem:3:«AbC=»\nk.pem:4:" END,
		"-" BEGIN "\r\n-«" KEY_LINE "»\r\n-" END,
		BEGIN "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B\n\n«" KEY_LINE
		      "»\n" END,
		"\"pem\": \"" BEGIN "\\n«" KEY_LINE "»\\n«" KEY_LINE "»\\n" END "\\n\"",
		"--- a/api/.env\n+++ /dev/null\n@@ -1,3 +0,0 @@\n-PORT=3000\n-STRIPE=«" DRAWN
		"»\n-DB_PASS=«a b c»\n"
		"diff --git a/x b/x\n+COMMIT=9fceb02d0ae598e95dc970b74767f19372d61af8",
		"./api/.env.local:3:STRIPE=«" DRAWN "»",
		"DB_\x1b[01;31m\x1b[KPASS\x1b[m\x1b[KWORD=«hun\x1b[01;31mter\x1b[m2»",
		"Zr2\n[… 900 bytes left out …]\n«LmX9vKp4TnW8sYb3HdF» rest",
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct masker *masker = masker_new();

		expect(masker, cases[i]);
		masker_free(masker);
	}
}

static void
test_leaves_code_alone(void **state UNUSED)
{
	static const char *const cases[] = {
		"token = lexer.next()",
		"password: string;",
		"  password: string",
		"secret: Uint8Array",
		"const apiKey = process.env.API_KEY;",
		"API_KEY = os.environ['API_KEY']",
		"PORT=3000 NODE_ENV=development DB_PASSWORD=postgres",
		"POSTGRES_PASSWORD: postgres",
		"connect(user=user, password=password, api_key=settings.API_KEY, token=token2)",
		"    password=db_password,",
		"API_KEY=$API_KEY TOKEN=\"${GITHUB_TOKEN:-}\" PASS=$(cat x)",
		"token: ${{ secrets.GITHUB_TOKEN }}",
		"API_KEY=your-api-key-here SECRET=changeme TOKEN=<token>",
		"def read(self, pwd=None):",
		"if (password === 'hunter2' || token == other1)",
		"{ password: 'test-password-1', token: 'abc123', secret: \"fake1234\" }",
		"label = { password: 'Password', apiKey: 'x-api-key', passwordHint: 'At least 8 letters' }",
		"max_tokens=4096 TOKEN_TTL=360000 TOKENIZERS_PARALLELISM=false SORT_KEY=created_at",
		"PASSWORD_FILE=/run/secrets/db1 SSH_KEY=~/.ssh/id_ed25519",
		"\"integrity\": \"sha512-" KEY_LINE "==\"",
		"\"js-tokens\": \"^4.0.0\", \"next-auth\": \"4.24.5-beta.1\"",
		"golang.org/x/oauth2 v0.21.0 h1:tsimM75w1tF/uws5rbeHzIwWEqMbUQf+jvjP9wfw3gg=",
		"commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
		"\"nextPageToken\": \"" DRAWN "\"",
		"https://user:password@host/ http://localhost:3000/@me ssh://git@host:22/a https://u:${P}@h",
		"npm_config_user_agent_string hf_hub_download_with_retry sk-spinner-double-bounce",
		"ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
		"Authorization: Bearer ${token}",
		"Pass the --token option, or --password=PASSWORD, or --api-key KEY.",
		"if (text.startsWith('" BEGIN "')) return parsePrivateKeyFromPemText(text);",
		"-----BEGIN CERTIFICATE-----\n" KEY_LINE "\n-----END CERTIFICATE-----",
		"this.baseTokens=null,this.pos=1};a.password=e,b.key=!1",
		"TOKEN_PLUS = 12, TOKEN_EOF=256",
		"--- a/.env.example\n+++ b/.env.example\n@@ -1 +1 @@\n+BUILD=" DRAWN,
		"src/a.js:3:  const x = process.env.HOME_DIR || a1b2c3d4e5f6g7h8i9;",
	};
	struct masker *masker = masker_new();

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		expect(masker, cases[i]);
	masker_free(masker);
}

static void
test_masks_known_values(void **state UNUSED)
{
	struct masker *masker = masker_new();

	add_file(masker, "/.env",
	    "PORT=3000\nNODE_ENV=development\nDB_PASSWORD=postgres\nPGPASS=swordfish\nPIN=4711\n"
	    "DB_URL=postgres://app:p%40ss-w0rd@db.internal/app\nSTRIPE=" DRAWN "\n"
	    "export SESSION_SECRET=\"open sesame now\" # why\nMAIL_USER=shop_dev\nMAIL_PASS=shop_dev\n");
	add_file(
	    masker, "/.env.local", "A=s3cr3t-value\nB=us-east-1\nC=utf8mb4\nD_PASS=topsecret\n");
	add_file(masker, "/.git/config", "\turl = https://me:pw@example.com/a\n");
	expect(masker,
	    "a «s3cr3t-value» us-east-1 utf8mb4 «topsecret» b\norigin\thttps://me:«pw»@example.com/a");
	add_file(masker, "/.pgpass", "db:5432:app:me:tr0ub4dor\n");
	add_file(masker, "/.mcp.json",
	    "{\"env\": {\"SERVICE\": \"Xk29fLq0Zt7Bw4Ncv8\"}, \"command\": \"npx\"}");
	sources_add_variable(masker_values(masker), "CI_TOKEN", "Vb6Tq1Jx8Rm3Kz5Wd2");
	expect(masker, "3000 development postgres db.internal shop_dev npx 4711 a swordfish swims");
	expect(masker, "x:DB_PASSWORD=«postgres»\nDB_PASSWORD=postgresql\nx:MAIL_PASS=«shop_dev»");
	expect(masker, "«swordfish»\n«p@ss-w0rd» «swordfish»\nthe password is «swordfish»");
	expect(masker,
	    "«" DRAWN "» «open sesame now» «tr0ub4dor» «Xk29fLq0Zt7Bw4Ncv8» «Vb6Tq1Jx8Rm3Kz5Wd2»");
	expect(masker, "«q7Zr2LmX9vKp»\n«4TnW8sYb3HdF» and «mX9vKp4TnW»");
	expect(masker, "«open ses»\n[… 9 bytes left out …]\n«b4dor»");
	/* A variable is hidden from commands, so its pieces must not tell a right guess from a
	 * wrong. */
	expect(masker, "Vb6Tq1Jx8Rm3Kz5W\nVb6Tq\n[… 9 bytes left out …]\n");
	/* What its form gave away once stays masked without it. */
	expect(masker, "password = '«Hn4Rw9Pz2Lc7Qx5Mt8»'");
	expect(masker, "word = '«Hn4Rw9Pz2Lc7Qx5Mt8»'");
	masker_free(masker);
}

static void
test_tells_secret_files(void **state UNUSED)
{
	static const struct {
		const char *path, *text;
		bool is_secret;
	} cases[] = {
		{ "/.env", "A=b\n", true },
		{ "/api/.env.production", "A=b\n", true },
		{ "/.env", "# nothing\nA=\n" },
		{ "/.env.example", "TOKEN=abc123def\n" },
		{ "/.env.local.sample", "TOKEN=abc123def\n" },
		{ "/example.env", "TOKEN=abc123def\n" },
		{ "/.env.test", "PORT=1\n" },
		{ "/.env.test", "TOKEN=abc123def\n", true },
		{ "/deploy/prod.env", "TOKEN=abc123def\n", true },
		{ "/.npmrc", "save-exact=true\nalways-auth=true\n//r/:_authToken=${NPM_TOKEN}\n" },
		{ "/.npmrc", "//r/:_authToken=abc\n", true },
		{ "/.npmrc", "_auth=dTpwYXNz\n", true },
		{ "/.envrc", "use flake\nexport TOKEN=$(pass x)\nexport A=1\n" },
		{ "/.envrc", "export API_KEY=abc123def\n", true },
		{ "/.pgpass", "*:*:*:me:pw\n", true },
		{ "/.netrc", "machine a login b password c\n", true },
		{ "/tls/server.pem", BEGIN "\n" KEY_LINE "\n" END "\n", true },
		{ "/id_rsa", BEGIN "\nabc\n" END "\n", true },
		{ "/tls/ca.pem",
		    "-----BEGIN CERTIFICATE-----\n" KEY_LINE "\n-----END CERTIFICATE-----\n" },
		{ "/.ssh/id_rsa.pub", "ssh-rsa " KEY_LINE "\n" },
		{ "/config/master.key", DRAWN "\n", true },
		{ "/secrets/db_password", "hunter2\n", true },
		{ "/src/secrets/store.c", "token=abc123def\n" },
		{ "/design/tokens.json", "{\"token\": \"primary\", \"colorKey\": \"blue500\"}" },
		{ "/credentials.json", "{\"client_secret\": \"abc123def\"}", true },
		{ "/prod.tfvars", "region = \"eu\"\n" },
		{ "/prod.tfvars", "db_password = \"abcdef\"\n", true },
		{ "/.mcp.json", "{\"TOKEN\": \"abc123def\"}" },
	};
	struct masker *masker = masker_new();

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		if (add_file(masker, cases[i].path, cases[i].text) != cases[i].is_secret)
			fail_msg("%s: %s", cases[i].path, cases[i].text);
	masker_free(masker);
}

static void
test_tells_secret_variables(void **state UNUSED)
{
	static const char *const secret[][2] = { { "GITHUB_TOKEN", "x1" }, { "PGPASS", "a" },
		{ "MYSQL_PWD", "abc" }, { "AWS_ACCESS_KEY_ID", "abc" }, { "GH_PAT", "abc" },
		{ "AWS_SECRET_ACCESS_KEY", "/" DRAWN }, { "DATABASE_URL", "postgres://u:p@h/d" },
		{ "SLACK_WEBHOOK_URL", "https://example.com/a" }, { "ANY", "ghp_" DRAWN },
		{ "JAVA_OPTS", "-Xmx1g -Ddb.password=hunter2" }, { "npm_config__authToken", "abc" },
		{ "SENTRY_DSN", "https://" DRAWN "@o1.example.com/2" },
		{ "API_KEY", "your-key-here" }, { "DB_PASSWORD", "!@#$%^&*" },
		{ "VAULT_TOKEN", "\xff\xfe" } };
	static const char *const plain[][2] = { { "PWD", "/tmp/secret" }, { "OLDPWD", "/tmp" },
		{ "SSH_AUTH_SOCK", "/tmp/a" }, { "XAUTHORITY", "/tmp/a" }, { "SSH_ASKPASS", "ask" },
		{ "TOKENIZERS_PARALLELISM", "false" }, { "MAX_TOKENS", "4096" },
		{ "API_TOKEN", "" }, { "GOOGLE_APPLICATION_CREDENTIALS", "/tmp/a.json" },
		{ "GIT_CONFIG_KEY_0", "a.b" }, { "PASSWORD_STORE_DIR", "store" },
		{ "DATABASE_URL", "postgres://h:5432/d" },
		{ "PATH", "/opt/hf_hub_download_cache/bin:/a/sk-some-long-folder-name" },
		{ "LS_COLORS", "*.key=01;31:*passwd=38;5;2:*.token=00;90:" },
		{ "KEYTIMEOUT", "20" }, { "GIT_AUTHOR_NAME", "A" },
		{ "NEXT_PUBLIC_API_KEY", "abc" }, { "USE_AUTH", "true" },
		{ "PYTHON_KEYRING_BACKEND", "null" },
		{ "GITHUB_SHA", "9fceb02d0ae598e95dc970b7" } };

	for (size_t i = 0; i < COUNT_OF(secret); i++)
		if (!secrets_in_variable(secret[i][0], secret[i][1]))
			fail_msg("%s is a secret", secret[i][0]);
	for (size_t i = 0; i < COUNT_OF(plain); i++)
		if (secrets_in_variable(plain[i][0], plain[i][1]))
			fail_msg("%s is no secret", plain[i][0]);
}

static char *
drawn(const char *alphabet, size_t length)
{
	char *text = xcalloc(length + 1, 1);

	for (size_t i = 0; i < length; i++)
		text[i] = alphabet[roll(strlen(alphabet))];
	return text;
}

static const char *const alphabets[] = { "0123456789abcdef", "0123456789abcdefghijklmnopqrstuvwxyz",
	"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" };

static void
test_drawn_words_look_random(void **state UNUSED)
{
	for (size_t kind = 0; kind < COUNT_OF(alphabets); kind++) {
		int missed = 0;

		for (int i = 0; i < 2000; i++) {
			char *word = drawn(alphabets[kind], 32);

			missed += looks_of(word, 32) != LOOKS_RANDOM;
			free(word);
		}
		assert_in_range(missed, 0, 20);
	}
}

/* However a reading starts, a screen wraps or a colour falls, nothing of a secret is left. */
static void
test_split_secrets_stay_masked(void **state UNUSED)
{
	for (int round = 0; round < 300; round++) {
		struct masker *masker = masker_new();
		char *secret = drawn("0123456789QWXZ", 12 + roll(40));
		int cut = 1 + (int)roll(strlen(secret) - 1);
		char *texts[] = { xasprintf("see %s.", secret),
			xasprintf("%*s%.*s\n%s.\n$", 60 - cut, "", cut, secret, secret + cut),
			xasprintf("see %.*s\x1b[m%s.", cut, secret, secret + cut) };

		sources_add_variable(masker_values(masker), "API_TOKEN", secret);
		for (size_t i = 0; i < COUNT_OF(texts); i++) {
			char *masked =
			    masked_from(masker, texts[i], i == 0 ? 4 + (size_t)cut : 0, i == 1);
			char *rest = replaced(masked, "\\[masked:[0-9a-f]{8}\\]", "");

			assert_null(strpbrk(rest, "0123456789QWXZ"));
			free(rest);
			free(masked);
			free(texts[i]);
		}
		free(secret);
		masker_free(masker);
	}
}

static void
test_masked_text_restores_to_its_file(void **state UNUSED)
{
	static const char *const pieces[] = { "password", "API_KEY", "--token", "=", ": ", " ",
		"\n", "\r\n", "\"", "'", "\\", DRAWN, "hunter2", "://u:", "@h", "é", "\x1b[m",
		BEGIN, KEY_LINE, END, "[masked:0123abcd]", "[", "ghp_",
		"\n[… 1 bytes left out …]\n", "+++ .env\n@@ \n+", NULL };
	int with_masks = 0;

	for (int round = 0; round < 3000; round++) {
		struct masker *masker = masker_new();
		struct buf file = { 0 }, restored = { 0 }, nothing = { 0 };
		struct error err;

		roll_text(&file, pieces, 30);
		if (roll(2))
			add_file(masker, "/.env", file.data);
		char *masked = masked_from(masker, file.data, 0, false);

		assert_true(utf8_valid(masked, strlen(masked)));
		assert_int_equal(
		    masker_restore(masker, &file, masked, strlen(masked), &restored, &err), 0);
		assert_string_equal(buf_text(&restored), file.data);
		if (!text_equal(masked, file.data)) {
			with_masks++;
			assert_int_equal(masker_restore(masker, &nothing, masked, strlen(masked),
					     &restored, &err),
			    -1);
		}
		free(masked);
		buf_free(&file);
		buf_free(&restored);
		masker_free(masker);
	}
	assert_in_range(with_masks, 500, 2900);
}

/* A search that started again at each of them would take minutes. */
static void
test_repetitive_text_is_quick(void **state UNUSED)
{
	static const char *const units[] = { "token=", "password='", "://a:", "a", "--token ", " ",
		"curl -", BEGIN, BEGIN "\nab\n", ".env:", ".env.a", "eyJ-", "eyJabcdefgh.", "sk-",
		"\x1b[", ":", "swordfish ", DRAWN, "cookie: a=b; ", "+++ .env\n", "zip ",
		"curl -a http -a mysql -u ", "ghp_a-", "a/", "--a" };
	struct masker *masker = masker_new();

	add_file(masker, "/.env",
	    "A_PASS=swordfish\nB_PASS=aaaaaaaaaaaaaaaaaaaaab\nC=" DRAWN DRAWN "\n");
	for (size_t i = 0; i < COUNT_OF(units); i++) {
		struct buf text = { 0 };
		double start_s = clock_steady_s();

		while (text.length < KIB(256))
			buf_puts(&text, units[i]);
		buf_puts(&text, ". @=");
		free(masked_from(masker, text.data, 0, false));
		if (clock_steady_s() - start_s > 5)
			fail_msg("slow on %s", units[i]);
		buf_free(&text);
	}
	masker_free(masker);
}

/* NOLINTEND(bugprone-suspicious-missing-comma) */

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_masks_by_form),
		cmocka_unit_test(test_leaves_code_alone),
		cmocka_unit_test(test_masks_known_values),
		cmocka_unit_test(test_tells_secret_files),
		cmocka_unit_test(test_tells_secret_variables),
		cmocka_unit_test(test_drawn_words_look_random),
		cmocka_unit_test(test_split_secrets_stay_masked),
		cmocka_unit_test(test_masked_text_restores_to_its_file),
		cmocka_unit_test(test_repetitive_text_is_quick),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
