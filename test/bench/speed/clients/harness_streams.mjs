// Starts each run in a transaction of its own. One more connection follows them all.
import pg from 'pg';

const START = {
  name: 'start',
  text: "SELECT harness.start('recorder', 'Record the items, then say done.', $1::jsonb) AS id",
};
// A run cannot be added to a call that is under way, so a call is short.
const FOLLOW = {
  name: 'follow',
  text: `SELECT run_id, cursor, type, data ->> 'text' AS text
         FROM harness.follow($1::bigint[], $2, '50 ms', own_cursors => true)`,
};
const ANSWER = { name: 'answer', text: 'SELECT answer FROM harness.runs WHERE id = $1' };
const ENDINGS = ['run.completed', 'run.failed', 'run.cancelled'];
const TENANTS = 16;

export async function connect(options) {
  const pool = new pg.Pool({ ...options, user: 'app' });
  const reader = new pg.Client({ ...options, user: 'app' });
  const viewers = new Map();
  await reader.connect();

  async function followAll() {
    while (viewers.size > 0) {
      const cursors = [...viewers.values()].map((viewer) => viewer.cursor).filter(Boolean);
      const values = [`{${[...viewers.keys()]}}`, cursors.join()];
      for (const { run_id, cursor, type, text } of (await reader.query({ ...FOLLOW, values }))
        .rows) {
        const viewer = viewers.get(run_id);
        viewer.cursor = cursor;
        if (type === 'text.delta') viewer.show(text);
        if (ENDINGS.includes(type)) {
          viewers.delete(run_id);
          viewer.end();
        }
      }
    }
  }

  return async (_job, number, show) => {
    const contract = { tenant_id: `tenant-${number % TENANTS}` };
    const [{ id }] = (await pool.query({ ...START, values: [contract] })).rows;
    await new Promise((end) => {
      if (viewers.set(id, { show, end }).size === 1) followAll();
    });
    return (await pool.query({ ...ANSWER, values: [id] })).rows[0].answer;
  };
}
