// A Chat Completions server that streams at a model's pace, and prints its port once it listens.
//
// The query string gives replies, pieces and rate. It holds the requests until it has that many
// replies to give, so that all stream at once, with their pieces spread evenly over time.
// A piece is its number and the time at which it was due, on the machine's monotonic clock.
import http from 'node:http';
import { setTimeout as pause } from 'node:timers/promises';

const nowMs = () => Number(process.hrtime.bigint()) / 1e6;
const waiting = [];

function event(delta, finish_reason = null, usage = undefined) {
  return `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }], usage })}\n\n`;
}

async function stream(responses, pieces, rate) {
  const began = nowMs();
  const stepMs = 1000 / rate / responses.length;
  const usage = { prompt_tokens: 100, completion_tokens: pieces };

  for (let sent = 0; sent < pieces * responses.length; sent++) {
    const due = began + sent * stepMs;
    while (nowMs() < due) await pause(1);
    const response = responses[sent % responses.length];
    const number = Math.floor(sent / responses.length);
    response.write(event({ content: `${number}:${Math.round(due)} ` }));
    if (number === pieces - 1) response.end(`${event({}, 'stop', usage)}data: [DONE]\n\n`);
  }
}

const server = http.createServer({ noDelay: true, keepAliveTimeout: 0 }, (request, response) => {
  const query = new URL(request.url, 'http://stub').searchParams;
  request.resume().on('end', () => {
    response.writeHead(200, { 'Content-Type': 'text/event-stream' });
    if (waiting.push(response) === Number(query.get('replies'))) {
      stream(waiting.splice(0), Number(query.get('pieces')), Number(query.get('rate')));
    }
  });
});
server.listen({ host: '127.0.0.1', port: 0, backlog: 65535 }, () => {
  console.log(server.address().port);
});
process.stdin.on('end', () => process.exit()).resume();
