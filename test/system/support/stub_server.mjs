// A Chat Completions server and an HTTP tool, cheap enough to share a machine with what they
// measure. It reads only what it must of a request, and prints its port once it listens.
//
//   POST .../chat/completions  asks for one tool call a reply, with the argument n = 0, 1, ...,
//                              and then answers "done". It keeps no state: n is the number of
//                              tool results in the request.
//   POST /effects              an HTTP tool that counts its requests by Idempotency-Key
//   GET  /effects              those counts
//   GET  /counts               how many model calls it has had
//
// The query string is the script: calls (4), tools (record; several, separated by commas, take
// turns), delay (0 ms) and pieces (0; or so many words are streamed in place of any reply).
import net from 'node:net';
import { setTimeout as pause } from 'node:timers/promises';

// The end of the key "tool_call_id": a search is fastest if its first byte is rare.
const RESULT_MARK = Buffer.from('_call_id":');
const PIECES_AT_ONCE = 10;
const effects = new Map();
let modelCalls = 0;

function marksIn(buffer) {
  let count = 0;
  for (let at = buffer.indexOf(RESULT_MARK); at >= 0; at = buffer.indexOf(RESULT_MARK, at + 1)) {
    count++;
  }
  return count;
}

// Joining the chunks of a long prompt would cost more than all else, so only their seams are.
function results(chunks) {
  const reach = RESULT_MARK.length - 1;
  let count = 0;
  let tail;
  for (const chunk of chunks) {
    const seam = tail ? Buffer.concat([tail, chunk.subarray(0, reach)]) : undefined;
    count += marksIn(chunk) + (seam ? marksIn(seam) : 0);
    tail = (seam && chunk.length < reach ? seam : chunk).subarray(-reach);
  }
  return count;
}

function choice({ calls, tools }, n) {
  if (n >= calls) return { message: { role: 'assistant', content: 'done' }, finish_reason: 'stop' };
  const call = {
    id: `call_${n}`,
    type: 'function',
    function: { name: tools[n % tools.length], arguments: `{"n":${n}}` },
  };
  return {
    message: { role: 'assistant', content: null, tool_calls: [call] },
    finish_reason: 'tool_calls',
  };
}

function complete(script, _head, body) {
  const tokens = Math.ceil(body.reduce((bytes, chunk) => bytes + chunk.length, 0) / 4);
  modelCalls++;
  return {
    id: `chatcmpl-${modelCalls}`,
    object: 'chat.completion',
    model: 'stub',
    choices: [choice(script, results(body))],
    usage: { prompt_tokens: tokens, completion_tokens: 10, total_tokens: tokens + 10 },
  };
}

function recordEffect(_script, head) {
  const key = /\r\nidempotency-key: *"?([^"\r]*)/i.exec(head)?.[1] ?? '';
  effects.set(key, (effects.get(key) ?? 0) + 1);
  return { ok: true };
}

function handlerFor(method, path) {
  if (method === 'POST' && path.endsWith('/chat/completions')) return complete;
  if (method === 'POST' && path === '/effects') return recordEffect;
  if (method === 'GET' && path === '/effects') return () => Object.fromEntries(effects);
  if (method === 'GET' && path === '/counts') return () => ({ model_calls: modelCalls });
}

const scripts = new Map();

function scriptFor(requestLine) {
  if (!scripts.has(requestLine)) {
    const [method, target] = requestLine.split(' ');
    const { pathname, searchParams } = new URL(target, 'http://stub');
    scripts.set(requestLine, {
      handler: handlerFor(method, pathname),
      calls: Number(searchParams.get('calls') ?? 4),
      tools: (searchParams.get('tools') ?? 'record').split(','),
      delay: Number(searchParams.get('delay') ?? 0),
      pieces: Number(searchParams.get('pieces') ?? 0),
    });
  }
  return scripts.get(requestLine);
}

function event(delta, finish_reason = null) {
  return `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
}

// The pauses make the words arrive a few at a time, as a model's do.
async function stream(socket, pieces) {
  socket.write('HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n');
  for (let sent = 0; sent < pieces; sent += PIECES_AT_ONCE) {
    socket.write(event({ content: 'word ' }).repeat(Math.min(PIECES_AT_ONCE, pieces - sent)));
    await pause(1);
  }
  socket.end(`${event({}, 'stop')}data: [DONE]\n\n`);
}

function respond(socket, head, body) {
  const script = scriptFor(head.slice(0, head.indexOf('\r\n')));
  if (script.pieces > 0) return stream(socket, script.pieces);
  const json = JSON.stringify(script.handler?.(script, head, body) ?? {});
  const reply =
    `HTTP/1.1 ${script.handler ? '200 OK' : '404 Not Found'}\r\n` +
    `Content-Type: application/json\r\nContent-Length: ${Buffer.byteLength(json)}\r\n\r\n${json}`;
  if (script.delay > 0) setTimeout(() => socket.write(reply), script.delay);
  else socket.write(reply);
}

// No client here pipelines its requests, or sends a body without its length.
function serve(socket) {
  let chunks = [];
  let received = 0;
  let head;
  let length;

  socket.on('error', () => socket.destroy());
  socket.on('data', (chunk) => {
    chunks.push(chunk);
    received += chunk.length;
    if (!head) {
      const start = chunks.length === 1 ? chunk : Buffer.concat(chunks);
      const end = start.indexOf('\r\n\r\n');
      if (end < 0) return;
      head = start.latin1Slice(0, end + 4);
      chunks = [start.subarray(head.length)];
      length = head.length + Number(/\r\ncontent-length: *(\d+)/i.exec(head)?.[1] ?? 0);
    }
    if (received < length) return;
    respond(socket, head, chunks);
    [chunks, received, head] = [[], 0, undefined];
  });
}

const server = net.createServer({ noDelay: true }, serve);
server.listen({ host: '127.0.0.1', port: 0, backlog: 65535 }, () => {
  console.log(server.address().port);
});
process.stdin.on('end', () => process.exit()).resume();
