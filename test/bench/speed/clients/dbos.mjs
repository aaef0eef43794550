// DBOS, started directly and not through a queue. The tool is a transaction of its data source,
// so that it happens exactly once, as ours does.
import { DBOS } from '@dbos-inc/dbos-sdk';
import { PostgresDataSource } from '@dbos-inc/postgres-datasource';
import { askModel, PROMPT, toolResult } from './agent.mjs';

export async function launch({ user, host, port, database, max }) {
  DBOS.setConfig({
    name: 'bench',
    systemDatabaseUrl: `postgresql://${user}@${encodeURIComponent(host)}:${port}/${database}`,
    systemDatabasePoolSize: max,
    runAdminServer: false,
    enableOTLP: false,
    tracingEnabled: false,
    logLevel: 'error',
  });
  await DBOS.launch();
}

export async function connect(options) {
  // At its default max_pipeline, the driver refuses transactions when thousands of runs wait.
  const source = new PostgresDataSource('app', { ...options, max_pipeline: 1e4, onnotice() {} });

  async function insert(n, long) {
    await source.client`INSERT INTO effects VALUES (${DBOS.workflowID}, ${n})`;
    return toolResult(long);
  }
  const record = source.registerTransaction(insert, { name: 'record' });

  async function converse(prompt, url, long) {
    const messages = [...prompt];
    for (;;) {
      const { message } = await DBOS.runStep(() => askModel(url, messages), { name: 'model' });
      if (!message.tool_calls) return message.content;
      messages.push(message);
      for (const call of message.tool_calls) {
        const content = await record(JSON.parse(call.function.arguments).n, long);
        messages.push({ role: 'tool', tool_call_id: call.id, content });
      }
    }
  }
  const workflow = DBOS.registerWorkflow(converse, { name: 'recorder' });
  await launch(options);

  return async (job) => {
    const handle = await DBOS.startWorkflow(workflow)(PROMPT, job.url, job.long_results);
    return handle.getResult();
  };
}
