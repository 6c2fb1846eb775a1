#include <sys/stat.h>

#include "lib/db/db.h"
#include "tests/unit/scratch.h"
#include "tests/unit/unit.h"

#define COMMITS 500
#define ROW_BYTES KIB(256)
#define MAX_LOG_BYTES MIB(66)

static const char *const migrations[] = { "CREATE TABLE rows (id INTEGER PRIMARY KEY, bytes BLOB)",
	NULL };

static void
the_log_stays_bounded_beside_a_writer_that_never_pauses(void **state UNUSED)
{
	struct error err;
	struct stat status;
	struct db *db = db_open("db", migrations, &err);

	assert_non_null(db);
	db_checkpoint_on_thread(db);
	for (int64_t i = 0; i < COMMITS; i++)
		assert_int_equal(db_run(db, &err, "REPLACE INTO rows VALUES (?, randomblob(?))",
				     "ii", i % 10, (int64_t)ROW_BYTES + i),
		    1);
	assert_int_equal(stat("db-wal", &status), 0);
	assert_in_range(status.st_size, MIB(16), MAX_LOG_BYTES);
	db_close(db);

	db = db_open("db", migrations, &err);
	assert_non_null(db);
	json_t *rows = db_query(db, &err,
	    "SELECT min(length(bytes)) AS oldest, (SELECT * FROM pragma_integrity_check) AS state FROM rows",
	    "");
	assert_int_equal(
	    json_get_integer(json_array_get(rows, 0), "oldest", 0), ROW_BYTES + COMMITS - 10);
	assert_string_equal(json_get_text(json_array_get(rows, 0), "state"), "ok");
	json_decref(rows);
	db_close(db);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_log_stays_bounded_beside_a_writer_that_never_pauses),
	};

	return cmocka_run_group_tests(tests, enter_scratch, remove_scratch);
}
