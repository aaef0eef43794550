// DBOS's durable streams, as its page "Streaming Responses" has them: the model's step writes
// each piece, the workflow closes the stream, and each viewer reads it with readStream().
import { createInterface } from 'node:readline';
import { DBOS } from '@dbos-inc/dbos-sdk';
import { askModelToStream, PROMPT } from './agent.mjs';
import { launch } from './dbos.mjs';

const KEY = 'tokens';

async function streamCompletion(url, prompt) {
  let answer = '';
  for await (const line of createInterface({ input: await askModelToStream(url, prompt) })) {
    const piece = line.startsWith('data: {') && JSON.parse(line.slice(6)).choices[0].delta.content;
    if (!piece) continue;
    await DBOS.writeStream(KEY, piece);
    answer += piece;
  }
  return answer;
}

async function chat(url, prompt) {
  const answer = await DBOS.runStep(() => streamCompletion(url, prompt), { name: 'model' });
  await DBOS.closeStream(KEY);
  return answer;
}

export async function connect(options) {
  const workflow = DBOS.registerWorkflow(chat, { name: 'chat' });
  await launch(options);

  return async (job, _number, show) => {
    const handle = await DBOS.startWorkflow(workflow)(job.url, PROMPT);
    for await (const piece of DBOS.readStream(handle.workflowID, KEY)) show(piece);
    return handle.getResult();
  };
}
