// Chat pages without a screen, on the class that the AI SDK's useChat() wraps.
//
// Each line of input is a command as JSON. The reply is a line with that page's state.

import { createInterface } from 'node:readline';
import {
  AbstractChat,
  DefaultChatTransport,
  lastAssistantMessageIsCompleteWithApprovalResponses,
  lastAssistantMessageIsCompleteWithToolCalls,
  validateUIMessages,
} from 'ai';

class State {
  status = 'ready';
  error = undefined;
  messages = [];
  snapshot = structuredClone.bind(null);

  pushMessage(message) {
    this.messages = [...this.messages, structuredClone(message)];
  }

  popMessage() {
    this.messages = this.messages.slice(0, -1);
  }

  replaceMessage(index, message) {
    this.messages = this.messages.with(index, structuredClone(message));
  }
}

class Page extends AbstractChat {
  constructor({ id, path, headers }) {
    super({
      id,
      state: new State(),
      transport: new DefaultChatTransport({
        api: path,
        headers,
        fetch: (target, options) => {
          this.requests++;
          return fetch(this.server + target, options);
        },
      }),
      sendAutomaticallyWhen: (chat) =>
        lastAssistantMessageIsCompleteWithApprovalResponses(chat) ||
        lastAssistantMessageIsCompleteWithToolCalls(chat),
      onFinish: () => this.responses++,
    });
    this.requests = 0;
    this.responses = 0;
  }
}

const pages = new Map();

for await (const line of createInterface({ input: process.stdin })) {
  const { name, open, server, load, method, argument } = JSON.parse(line);
  if (open) pages.set(name, new Page(open));
  const page = pages.get(name);
  page.server = server;
  if (load) page.messages = await validateUIMessages({ messages: load });
  if (method) void page[method](argument ?? undefined);
  const { status, error, messages, requests, responses } = page;
  console.log(JSON.stringify({ status, error: error?.message, messages, requests, responses }));
}
