/* The words that name a secret or its file, as parts of patterns that ignore case. */
#ifndef PROTOCOL_SECRETS_WORDS_H
#define PROTOCOL_SECRETS_WORDS_H

/* clang-format off */

/* These words make a secret of any name that has them. */
#define WORD \
	"(?:passw(?:or)?d|passphrase|secret|credential|(?:api|access|private)[_-]?key" \
	"|(?<!max_|max-|max|num_|total_|input_|output_|completion_)token(?!i[sz]|_?(?:count|limit)))"
/* What stands before "pass" with nothing between, as in git's smtppass or keytool's storepass. */
#define PASS_OF "(?<=smtp|imap|mail|ftp|db|sql|pg|redis|proxy|admin|root|store|key)pass"
/* These only as the last word of several, as in DB_PASS, PGPASS or stripeKey. */
#define LAST_WORD \
	"(?:(?<=[a-z0-9][_.-])(?:pass|pwd|pw|auth|cookie)|(?-i:(?<=[a-z0-9])(?:Pass|Pwd|Auth))" \
	"|(?-i:(?<=[A-Z])(?<!BY|COM)PASS)|" PASS_OF \
	"|(?<!sort.|primary.|foreign.|cache.|public.|partition.|sort|primary|foreign|cache|public|partition)" \
	"(?:(?<=[a-z0-9][_-])key|(?-i:(?<=[a-z0-9])Key))(?:_(?:base|b64|hex|\\d++))?+)"
#define NAME "(?:" WORD "[\\w-]{0,40}+|" LAST_WORD ")"
/* And these are too common in prose to count before a colon. */
#define BARE_NAME "(?<![\\w-])(?:pass|pwd(?-i:(?<!PWD))|pw|auth|pin|otp|cookies?|(?-i:KEY))"
/* A last word by which a name only tells about a secret, as in TOKEN_URL or passwordField. */
#define ABOUT \
	"(?:[_.-]|(?-i:(?<=[a-z0-9])(?=[A-Z])))(?:file|dir|path|home|sock(?:et)?|ur[il]|endpoint|host|port|domain|name|id|arn" \
	"|type|kind|mode|method|helper|store|backend|provider|command|cmd|header|field|param|prefix|label|env|var|version" \
	"|ttl|timeout|expiry|expires(?:_?(?:in|at))?|expiration|lifetime|age|seconds|minutes|hours|days|ms|length|len|size" \
	"|rounds|algorithm|alg|issuer|audience|scope|region|enabled|disabled|required|secure|samesite|policy|regexp?|pattern" \
	"|format|error|message|prompt|user(?:name)?)s?"

/* How the tokens of well-known services start. Nothing else starts as the first do. */
#define SURE_TOKEN_PREFIX \
	"(?-i:sb[xclk]_|gh[pousr]_|github_pat_|glpat-|[sr]k_(?:live|test)_|whsec_|xox[abprs]-|AIza)"
#define TOKEN_PREFIX "(?:" SURE_TOKEN_PREFIX "|(?-i:sk-|npm_|pypi-|hf_|AKIA|ASIA|eyJ))"

#define EXAMPLE "(?:example|sample|template|tmpl|tpl|dist)"
/* Code that is about secrets holds none, as in src/secrets/store.go; nor do design tokens. */
#define SOURCE_FILE \
	"(?<![^/])(?!\\.env)(?:[^/]+\\.(?:[ch]|cc|[ch]pp|cs|go|rs|java|kt|scala|php|pyi?|rb|exs?|[cm]?[jt]sx?" \
	"|vue|svelte|swift|dart|mk)|readme(?:\\.\\w++)?" \
	"|(?:src|lib|ui|assets|design(?:-system)?|styles?|themes?|tokens)/tokens\\.(?:json|ya?ml))"
#define SECRET_FILE \
	"(?:(?<!process|import\\.meta)\\.env(?:rc)?(?:(?![\\w.-]*?[._-]" EXAMPLE "\\b)[._-][\\w.-]*+~?+)?" \
	"|(?<![\\w.-])\\.env/[\\w.-]++" \
	"|\\.(?:pem|key|p12|pfx|jks|keystore|tfvars|dev\\.vars)" \
	"|(?<![\\w.-])(?:[._]netrc|\\.(?:npmrc|pypirc|pgpass|my\\.cnf|htpasswd|git-credentials|vault-token)" \
	"|id_(?:rsa|dsa|ecdsa|ed25519)\\w*+|\\.kube/config|\\.docker/config\\.json" \
	"|\\.?(?:secret|credential|password|token)s?(?:\\.(?:json|ya?ml|toml|ini|txt|conf))?" \
	"|(?:\\.ssh|\\.aws|\\.gnupg|\\.?secrets)/(?!authorized_keys|config\\b)[\\w./-]++))"

/* clang-format on */

#endif
