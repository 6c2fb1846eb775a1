import assert from 'node:assert/strict';
import { test } from 'node:test';
import pg from 'pg';

for (const [way, host] of Object.entries({ TCP: 'localhost', 'its socket, which knows the user': process.env.PGHOST })) {
  test(`a sum over ${way}`, async (t) => {
    const client = new pg.Client({ host });
    await client.connect();
    t.after(() => client.end());
    await client.query('CREATE TEMPORARY TABLE entries AS SELECT generate_series(1, 100) AS amount');
    assert.deepEqual((await client.query('SELECT sum(amount)::int FROM entries')).rows, [{ sum: 5050 }]);
  });
}
