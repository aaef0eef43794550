// A day at the help desk, through node-postgres.
//
// usage: node client.mjs TENANT OTHER_TENANT, with PGHOST and the like set

import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';

/** @typedef {string} Id A bigint, which node-postgres keeps as a string. */

const UNDEFINED_OBJECT = '42704';

/** One tenant's view of a pool that all tenants share. */
class Desk {
  /** @type {Id} */
  lastEvent = '0';

  /**
   * @param {pg.Pool} pool
   * @param {string} tenant
   */
  constructor(pool, tenant) {
    this.pool = pool;
    this.tenant = tenant;
  }

  /**
   * The tenant lasts for the transaction, so the connection's next user gets none.
   * @param {string} sql
   * @param {...unknown} values
   */
  async query(sql, ...values) {
    const client = await this.pool.connect();
    try {
      await client.query('BEGIN');
      await client.query("SELECT set_config('app.tenant_id', $1, true)", [this.tenant]);
      const { rows } = await client.query(sql, values);
      await client.query('COMMIT');
      return rows;
    } catch (error) {
      await client.query('ROLLBACK');
      throw error;
    } finally {
      client.release();
    }
  }

  /**
   * @param {string} body
   * @param {string[]} tags
   * @param {object} details
   * @returns {Promise<{ticket: Id, run: Id}>} The ticket, and the run that its trigger started.
   */
  async submit(body, tags, details) {
    const [ticket] = await this.query(
      'INSERT INTO desk.tickets (body, tags, details) VALUES ($1, $2, $3) RETURNING id',
      body,
      tags,
      details,
    );
    const [run] = await this.query(
      "SELECT id FROM harness.runs WHERE agent = 'triage' AND task_id = $1",
      ticket.id,
    );
    return { ticket: ticket.id, run: run.id };
  }

  /**
   * @param {Id} run
   * @returns {Promise<string>}
   */
  async wait(run) {
    const [row] = await this.query('SELECT status FROM harness.wait($1, $2)', run, '1 minute');
    return row.status;
  }

  /** The ticket comes from task_id: JSON.parse would round args.ticket_id. */
  pending() {
    return this.query(
      `SELECT a.id, r.task_id::bigint AS ticket, a.requested_action, a.args, a.reason
       FROM harness.approvals a JOIN harness.runs r ON r.id = a.run_id
       WHERE a.status = 'pending' ORDER BY ticket`,
    );
  }

  /**
   * @param {Id} approval
   * @param {string} person
   * @param {object} edit
   */
  approve(approval, person, edit) {
    const sql = 'SELECT harness.approve($1, actor => $2, args => $3)';
    return this.query(sql, approval, person, edit);
  }

  /**
   * @param {Id} approval
   * @param {string} person
   * @param {string} reason
   */
  reject(approval, person, reason) {
    const sql = 'SELECT harness.reject($1, actor => $2, reason => $3)';
    return this.query(sql, approval, person, reason);
  }

  /** @param {Id[]} tickets */
  results(tickets) {
    return this.query(
      `SELECT t.id, t.queue, t.reply, c.amount
       FROM desk.tickets t LEFT JOIN desk.credits c ON c.ticket_id = t.id
       WHERE t.id = ANY ($1) ORDER BY t.id`,
      tickets,
    );
  }

  async newEvents() {
    const events = await this.query('SELECT * FROM harness.events_after($1)', this.lastEvent);
    this.lastEvent = events.at(-1)?.id ?? this.lastEvent;
    return events;
  }

  /**
   * CALL cannot be in a transaction block, so an argument sets the tenant.
   * @param {string} question
   * @returns {Promise<string>}
   */
  async ask(question) {
    const { rows } = await this.pool.query(
      `CALL harness.run('analyst', $1,
           jsonb_build_object('tenant_id', set_config('app.tenant_id', $2, true)))`,
      [question, this.tenant],
    );
    return rows[0].answer;
  }
}

/**
 * @param {Desk} other
 * @param {Id[]} tickets
 * @param {Id} run
 * @param {Id} approval
 */
async function lookFromOutside(other, tickets, run, approval) {
  const seen = await Promise.all([other.results(tickets), other.pending(), other.newEvents()]);
  console.log(
    `${other.tenant} sees ${seen[0].length} tickets,`,
    `${seen[1].length} approvals and ${seen[2].length} events`,
  );
  for (const attempt of [
    () => other.wait(run),
    () => other.approve(approval, 'eve', {}),
    () => other.reject(approval, 'eve', 'No.'),
  ]) {
    try {
      await attempt();
    } catch (error) {
      if (!(error instanceof pg.DatabaseError && error.code === UNDEFINED_OBJECT)) throw error;
      console.log(`${other.tenant} is told: ${error.message}`);
    }
  }
}

/**
 * @param {Desk} desk
 * @param {Desk} other
 */
async function play(desk, other) {
  const submitted = [
    await desk.submit('I was charged twice.', ['card', 'urgent'], { order: 1042 }),
    await desk.submit('I think I was charged twice, too.', ['card'], {}),
    await desk.submit("The app won't start.", [], { version: '4.2' }),
  ];
  const tickets = submitted.map(({ ticket }) => ticket);
  const runs = submitted.map(({ run }) => run);
  for (const { ticket, run } of submitted) {
    console.log(`ticket ${ticket}: ${await desk.wait(run)}`);
  }

  const [first, second] = await desk.pending();
  for (const row of [first, second]) {
    const action = `${row.requested_action} of ${row.args.amount}`;
    console.log(`ticket ${row.ticket} asks for ${action}: ${row.reason}`);
  }
  await lookFromOutside(other, tickets, runs[0], first.id);

  await desk.approve(first.id, 'maria', { amount: 20 });
  await desk.reject(second.id, 'omar', 'The second charge was for another order.');
  await Promise.all(runs.map((run) => desk.wait(run)));
  for (const row of await desk.results(tickets)) {
    console.log(`ticket ${row.id}: ${row.queue}, credit ${row.amount ?? 0}: ${row.reply}`);
  }

  /** @type {string[]} */
  const types = [];
  while (!types.includes('run.completed')) {
    await sleep(50);
    const events = await desk.newEvents();
    types.push(...events.filter((event) => event.run_id === runs[0]).map((event) => event.type));
  }
  console.log('events:', ...types.filter((type) => /^(run|approval)\./.test(type)));

  for (const each of [desk, other]) {
    const count = await each.ask('How many tickets are there?');
    console.log(`the analyst of ${each.tenant} counts ${count}`);
  }
}

const [tenant, otherTenant] = process.argv.slice(2);
const pool = new pg.Pool({ user: 'desk_app' });
try {
  await play(new Desk(pool, tenant), new Desk(pool, otherTenant));
} finally {
  await pool.end();
}
