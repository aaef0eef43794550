// What a peer's user writes for themselves: the prompt, the model's client and the tool's result.
import { randomBytes } from 'node:crypto';
import http from 'node:http';

export const PROMPT = [
  { role: 'system', content: 'You keep records. Use the record tool.' },
  { role: 'user', content: 'Record the items, then say done.' },
];
const TOOLS = [
  {
    type: 'function',
    function: {
      name: 'record',
      description: 'Insert one row',
      parameters: { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'] },
    },
  },
];

// node:http costs a peer less than fetch() or a provider's SDK would.
const OPTIONS = {
  method: 'POST',
  headers: { 'Content-Type': 'application/json' },
  agent: new http.Agent({ keepAlive: true, maxFreeSockets: Infinity }),
};

export function askModel(url, messages) {
  return new Promise((resolve, reject) => {
    const request = http.request(url, OPTIONS, (response) => {
      const chunks = [];
      response.on('data', (chunk) => chunks.push(chunk));
      response.on('end', () => {
        const { choices, usage } = JSON.parse(Buffer.concat(chunks));
        resolve({ message: choices[0].message, usage });
      });
    });
    request.on('error', reject);
    request.end(JSON.stringify({ model: 'stub', messages, tools: TOOLS }));
  });
}

export function askModelToStream(url, messages) {
  return new Promise((resolve, reject) => {
    const request = http.request(url, OPTIONS, resolve).on('error', reject);
    request.end(JSON.stringify({ model: 'stub', messages, tools: TOOLS, stream: true }));
  });
}

export const toolResult = (long) => (long ? randomBytes(512).toString('hex') : '{"ok":true}');
