// Starts each run in a transaction of its own. One more connection reads the answers: it waits
// for the oldest run, and then takes those behind it that have ended too.
import pg from 'pg';

const START = {
  name: 'start',
  text: "SELECT harness.start('recorder', 'Record the items, then say done.', $1::jsonb) AS id",
};
const COLUMNS = 'id, status, answer, reason';
// A wait holds a snapshot, so it is kept short.
const WAIT = {
  name: 'wait',
  text: `SELECT ${COLUMNS} FROM harness.wait($1, '200 ms') WHERE finished_at IS NOT NULL`,
};
const ENDED = {
  name: 'ended',
  text: `SELECT ${COLUMNS} FROM harness.runs WHERE id = ANY ($1) AND finished_at IS NOT NULL`,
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

  async function deliver(query, value) {
    const { rows } = await reader.query({ ...query, values: [value] });
    for (const { id, status, answer, reason } of rows) {
      pending.get(id)(status === 'completed' ? answer : `${status}: ${reason}`);
      pending.delete(id);
    }
    return rows.length > 0;
  }

  async function readAnswers() {
    while (pending.size > 0) {
      const ended = await deliver(WAIT, oldest(1)[0]);
      if (ended && pending.size > 0) await deliver(ENDED, oldest(MOST_READ));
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
