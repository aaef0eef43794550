// LangGraph with its Postgres checkpointer. Durability "sync" saves each step before the next,
// as the others do. A tool can still run twice, so its insert is idempotent.
import { randomUUID } from 'node:crypto';
import { AIMessage, ToolMessage } from '@langchain/core/messages';
import { END, MessagesValue, START, StateGraph, StateSchema } from '@langchain/langgraph';
import { PostgresSaver } from '@langchain/langgraph-checkpoint-postgres';
import pg from 'pg';
import { askModel, PROMPT, toolResult } from './agent.mjs';

const INSERT = {
  name: 'insert',
  text: 'INSERT INTO effects VALUES ($1, $2) ON CONFLICT DO NOTHING',
};

function toRequest({ type, content, tool_calls, tool_call_id }) {
  if (type === 'tool') return { role: 'tool', tool_call_id, content };
  if (type !== 'ai') return { role: type === 'human' ? 'user' : type, content };
  const calls = tool_calls.map(({ id, name, args }) => ({
    id,
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
  }));
  return { role: 'assistant', content, tool_calls: calls };
}

async function model(state, { context }) {
  const { message, usage } = await askModel(context.url, state.messages.map(toRequest));
  const reply = new AIMessage({
    content: message.content ?? '',
    tool_calls: message.tool_calls?.map(({ id, function: called }) => ({
      id,
      name: called.name,
      args: JSON.parse(called.arguments),
    })),
    response_metadata: { usage },
  });
  return { messages: [reply] };
}

const requestedCalls = (state) => state.messages.at(-1).tool_calls ?? [];

export async function connect(options) {
  const pool = new pg.Pool(options);
  const checkpointer = new PostgresSaver(pool);
  await checkpointer.setup();

  async function tools(state, { context, configurable }) {
    const messages = [];
    for (const { id, args } of requestedCalls(state)) {
      await pool.query({ ...INSERT, values: [configurable.thread_id, args.n] });
      messages.push(new ToolMessage(toolResult(context.long_results), id));
    }
    return { messages };
  }

  const graph = new StateGraph(new StateSchema({ messages: MessagesValue }))
    .addNode({ model, tools })
    .addEdge(START, 'model')
    .addEdge('tools', 'model')
    .addConditionalEdges('model', (state) => (requestedCalls(state).length > 0 ? 'tools' : END))
    .compile({ checkpointer });

  return async (job) => {
    const config = { configurable: { thread_id: randomUUID() }, context: job, durability: 'sync' };
    const state = await graph.invoke({ messages: PROMPT }, config);
    return state.messages.at(-1).content;
  };
}
