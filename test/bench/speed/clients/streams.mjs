// Starts runs whose replies stream, and follows them all: streams.mjs NAME SOCKET_DIRECTORY DATABASE.
// Each line of input is a job, and is answered with a line of figures.
import { createInterface } from 'node:readline';

const [name, host, database] = process.argv.slice(2);
const { connect } = await import(`./${name}_streams.mjs`);
const run = await connect({ host, port: 5432, user: 'postgres', database, max: 10 });

const nowMs = () => Number(process.hrtime.bigint()) / 1e6;

// Each piece must come once and in order, and together they must be the stored answer.
async function view(job, number, delays, span) {
  let shown = '';
  let count = 0;
  const answer = await run(job, number, (text) => {
    const now = nowMs();
    for (const [, piece, due] of text.matchAll(/(\d+):(\d+) /g)) {
      if (Number(piece) !== count++) throw new Error(`piece ${piece} came out of turn`);
      delays.push(now - due);
      span.first = Math.min(span.first, due);
    }
    span.last = now;
    shown += text;
  });
  if (count !== job.pieces || shown !== answer) throw new Error(`a run ended with: ${answer}`);
}

async function perform(job) {
  const delays = [];
  const span = { first: Infinity, last: 0 };
  await Promise.all(Array.from({ length: job.replies }, (_, n) => view(job, n, delays, span)));
  delays.sort((a, b) => a - b);
  return {
    seen: delays.length,
    rate: (1000 * delays.length) / (span.last - span.first),
    median_ms: delays[delays.length >> 1],
    p99_ms: delays[Math.ceil(delays.length * 0.99) - 1],
  };
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await perform(JSON.parse(line))));
}
process.exit();
