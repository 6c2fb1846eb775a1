/* What is told of the remotes of repositories that the real git has made. */
#include <string.h>

#include "lib/os/path.h"
#include "protocol/git/remotes.h"
#include "tests/unit/protocol/git_scratch.h"

#define COMMIT "git -c user.name=a -c user.email=a@a.test commit -q --allow-empty -m a; "

/* Runs the script in a new repository, ws, whose origin is on a host. */
static void
set_up(const char *script)
{
	char *line =
	    xasprintf("rm -rf ws far tree .git; git init -q -b main --template= ws; cd ws; "
		      "git remote add origin git@a.test:o/r.git; %s",
		script);

	run_shell(line);
	free(line);
}

/* `expected` is JSON with ' in place of ". With `member` NULL it is all of the fact. */
static void
expect_in(const char *folder, const char *member, const char *expected)
{
	char *root = path_join(path_home(), "ws"), *directory = path_join(path_home(), folder);
	json_t *fact = git_remotes_observe(root, directory);
	json_t *value = member != NULL ? json_object_get(fact, member) : fact;
	char *found = value != NULL ? json_format_sorted(value) : xstrdup("");

	for (char *at = found; (at = strchr(at, '"')) != NULL;)
		*at = '\'';
	assert_string_equal(found, expected);
	free(found);
	json_decref(fact);
	free(directory);
	free(root);
}

static void
expect_after(const char *script, const char *member, const char *expected)
{
	set_up(script);
	expect_in("ws", member, expected);
}

static void
addresses_hold_no_login(void **state UNUSED)
{
	expect_after(
	    "git remote add b 'https://me:hush@B.test:8443/O/R/'; git remote add c 'https://me:hu/sh@c.test/r';"
	    "git remote add d 'https://d.test/r?hush'; git remote add e short:r;"
	    "git config url.ssh://e.test/o/.insteadOf short:; git config url.f:.insteadOf s;"
	    "git config remote.https://me:hush@g.test.prune true",
	    NULL,
	    "{'addresses':['a.test/o/r','b.test/o/r','d.test','e.test/o/r'],'fetch':'origin','forcing':[],"
	    "'names':['origin','b','c','d','e'],'push':'origin','steered':['?']}");
}

static void
only_the_workspaces_repository_counts(void **state UNUSED)
{
	set_up(COMMIT
	    "git worktree add -q ../tree; git init -q nested; git init -q --bare bare; mkdir sub; ln -s nested link");
	expect_in("ws/sub", "names", "['origin']");
	expect_in("tree", "names", "['origin']");
	expect_in("ws/nested", NULL, "null");
	expect_in("ws/link", NULL, "null");
	expect_in("ws/bare/refs", NULL, "null");
	expect_after("echo junk >.git/HEAD", NULL, "null");
	expect_after("rm -r .git/objects", NULL, "null");
	expect_after("echo '[a' >>.git/config", NULL, "null");
	expect_after("rm -r .git", "names", "[]");
}

static void
a_value_is_not_taken_for_a_remote(void **state UNUSED)
{
	expect_after(
	    "printf '[user]\\nname = a\\\\\\n[remote \"b\"] url = b.test:r\\n' >>.git/config; git remote >/dev/null",
	    "names", "['origin']");
}

static void
the_default_remote_follows_the_branch(void **state UNUSED)
{
#define FORK "git remote add fork b.test:r; "
	expect_after(FORK "git config branch.main.remote fork", "fetch", "'fork'");
	expect_after(FORK "git config branch.other.remote fork", "fetch", "'origin'");
	expect_after(FORK
	    "git config remote.pushDefault fork; git config branch.main.remote origin",
	    "push", "'fork'");
	expect_after(FORK
	    "git config branch.main.pushRemote fork; git config remote.pushDefault origin",
	    "push", "'fork'");
	expect_after("git config branch.main.remote .", "fetch", "");
	expect_after("git config branch.main.remote https://me:hush@b.test/r", "push", "");
	expect_after("git symbolic-ref refs/heads/main refs/heads/other", "push", "");
	expect_after("git config remote.origin.push +HEAD", "forcing", "['origin']");
}

static void
what_leads_to_writable_files_is_steered(void **state UNUSED)
{
#define FAR "git init -q --bare ../far; git remote set-url origin ../far; "
	static const char *const plain[] = { FAR,
		"git config core.sshCommand 'ssh -i ~/.ssh/a -l $USER/a'" };
	static const char *const steered[] = { "git config remotes.origin a",
		"git config remote.origin.vcs a", "git remote set-url origin a::b",
		"git config url../a.insteadOf git@", "git config core.sshCommand 'ssh -F tools/a'",
		"touch a; git config credential.helper '!sh a'",
		"git init -q --bare a; git remote set-url origin a",
		"git remote rm origin; git config remote.origin.prune true",
		"mv .git/config .git/more; git config includeIf.onbranch:a.path more",
		FAR "echo ../../a >../far/objects/info/alternates",
		FAR "ln -s ../../a ../far/refs/a", FAR "mv ../far ../tree; ln -s tree ../far",
		FAR "echo 'gitdir: ../ws/.git' >../far/.git",
		FAR "git -C ../far config remote.a.promisor true", FAR "rm -r ../far" };

	for (size_t i = 0; i < COUNT_OF(plain); i++)
		expect_after(plain[i], "steered", "[]");
	for (size_t i = 0; i < COUNT_OF(steered); i++)
		expect_after(steered[i], "steered", "['origin']");
}

static void
a_repository_in_a_temporary_folder_above_is_not_its_own(void **folder)
{
	char *root = path_join(*folder, "ws");

	set_up("mv .git ..");
	expect_in("ws", "names", "['origin']");
	setenv("HOME", "/nonexistent", 1);
	assert_true(json_is_null(git_remotes_observe(root, root)));
	setenv("HOME", *folder, 1);
	free(root);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(addresses_hold_no_login),
		cmocka_unit_test(only_the_workspaces_repository_counts),
		cmocka_unit_test(a_value_is_not_taken_for_a_remote),
		cmocka_unit_test(the_default_remote_follows_the_branch),
		cmocka_unit_test(what_leads_to_writable_files_is_steered),
		cmocka_unit_test(a_repository_in_a_temporary_folder_above_is_not_its_own),
	};

	return cmocka_run_group_tests(tests, enter_home, remove_scratch);
}
