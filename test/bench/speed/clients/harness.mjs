// Starts each run in a transaction of its own. One more connection reads the answers: it waits
// for the oldest run, and then takes those behind it that have ended too.
import pg from 'pg';

const START = {
  name: 'start',
  text: "SELECT harness.start('recorder', 'Record the items, then say done.', $1::jsonb) AS id",
};
const AWAIT = { name: 'await', text: 'CALL harness.await($1)' };
const ENDED = {
  name: 'ended',
  text: `SELECT id, status, answer, reason FROM harness.runs
         WHERE id = ANY ($1) AND finished_at IS NOT NULL`,
};
const MOST_READ = 128;

export async function connect(options) {
  const pool = new pg.Pool({ ...options, user: 'app' });
  const reader = new pg.Client({ ...options, user: 'app' });
  const pending = new Map();
  await reader.connect();

  function oldest(count) {
    const ids = [];
    for (const id of pending.keys()) if (ids.push(id) === count) break;
    return ids;
  }

  async function read(query, value) {
    return (await reader.query({ ...query, values: [value] })).rows;
  }

  function deliver({ id, status, answer, reason }) {
    pending.get(id)(status === 'completed' ? answer : `${status}: ${reason}`);
    pending.delete(id);
  }

  async function readAnswers() {
    while (pending.size > 0) {
      const [first] = await read(AWAIT, oldest(1)[0]);
      if (first.status === 'completed') deliver(first);
      if (pending.size > 0) (await read(ENDED, oldest(MOST_READ))).forEach(deliver);
    }
  }

  return async (job, number) => {
    const contract = { tenant_id: `tenant-${number % job.tenants}` };
    const { rows } = await pool.query({ ...START, values: [contract] });
    return new Promise((resolve) => {
      if (pending.set(rows[0].id, resolve).size === 1) readAnswers();
    });
  };
}
