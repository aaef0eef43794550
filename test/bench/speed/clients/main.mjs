// Drives one contender, the same way for all: main.mjs NAME SOCKET_DIRECTORY DATABASE.
// Each line of input is a job, and is answered with a line of figures.
import { createInterface } from 'node:readline';

const [name, host, database] = process.argv.slice(2);
const { connect } = await import(`./${name}.mjs`);
const run = await connect({ host, port: 5432, user: 'postgres', database, max: 10 });

// Keeps job.in_flight runs going until job.runs have begun or job.seconds have passed.
async function perform(job) {
  const began = performance.now();
  const deadline = began + (job.seconds ?? Infinity) * 1000;
  const times = [];
  let started = 0;

  async function lane() {
    do {
      const start = performance.now();
      const answer = await run(job, started++);
      if (answer !== 'done') throw new Error(`a run ended with: ${answer}`);
      times.push(performance.now() - start);
    } while (started < (job.runs ?? Infinity) && performance.now() < deadline);
  }

  await Promise.all(Array.from({ length: job.in_flight }, lane));
  const seconds = (performance.now() - began) / 1000;
  times.sort((a, b) => a - b);
  return { runs: times.length, seconds, median_ms: times[times.length >> 1] };
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await perform(JSON.parse(line))));
}
process.exit();
