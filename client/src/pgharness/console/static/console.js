// What HTML and htmx do not do: live text, the report's frame, and a few keys.

const REDRAW_MS = 300;
const ROOM_FOR_TEXT = 1024 * 1024;

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// A second click must not send a form again. The server would refuse it, and show that refusal.
let isLeaving = false;
document.addEventListener('submit', (event) => {
  if (event.target.method !== 'post') return;
  if (isLeaving) event.preventDefault();
  isLeaving = true;
  event.submitter?.setAttribute('aria-busy', 'true');
});
window.addEventListener('pageshow', (event) => {
  if (event.persisted) location.reload();
});

document.addEventListener('htmx:beforeRequest', (event) => {
  if (event.target.matches('[data-poll]') && (document.hidden || isLeaving)) event.preventDefault();
});
document.addEventListener('htmx:afterRequest', ({ detail }) => {
  document.getElementById('offline').hidden = detail.successful === true;
});
document.addEventListener('htmx:sendAbort', () => {
  document.getElementById('offline').hidden = true;
});

// The report is as tall as its content, and keeps its open rows when it is drawn anew.
const report = document.getElementById('report');
let openRows = [];

function fitReport() {
  const { body } = report.contentDocument;
  for (const id of openRows) report.contentDocument.getElementById(id)?.setAttribute('open', '');
  new ResizeObserver(() => {
    if (body.offsetHeight > 0) report.height = body.offsetHeight + 1;
  }).observe(body);
}
report?.addEventListener('load', fitReport);
if (report?.contentDocument.querySelector('footer')) fitReport();

let isRedrawDue = false;

function runChanged() {
  if (isRedrawDue) return;
  isRedrawDue = true;
  setTimeout(() => {
    isRedrawDue = false;
    htmx.trigger(document.body, 'run-changed');
    if (report) {
      openRows = all('details[open][id]', report.contentDocument).map((row) => row.id);
      report.contentWindow.location.reload();
    }
  }, REDRAW_MS);
}

// A chat follows its newest words, unless the reader has scrolled away from them.
let isAtEnd = true;
window.addEventListener('scroll', () => {
  isAtEnd = window.innerHeight + window.scrollY > document.body.scrollHeight - 80;
});
const turns = document.getElementById('turns');
if (turns) {
  new ResizeObserver(() => isAtEnd && window.scrollTo(0, document.body.scrollHeight)).observe(
    turns,
  );
}

// A browser's tabs share six connections to a server, so a hidden tab closes its streams.
const streams = new Map();

function watchRuns() {
  const wanted = document.hidden ? [] : all('[data-live]');
  for (const [element, stream] of streams) {
    if (wanted.includes(element)) continue;
    stream.close();
    streams.delete(element);
  }
  for (const element of wanted.filter((element) => !streams.has(element))) {
    const stream = new EventSource(element.dataset.live);
    stream.addEventListener('text', ({ data }) => element.append(JSON.parse(data)));
    stream.addEventListener('reset', () => element.replaceChildren());
    stream.addEventListener('change', runChanged);
    stream.addEventListener('end', () => stream.close());
    // EventSource reconnects by itself after a broken stream, but not after an error page.
    stream.addEventListener('error', () => {
      if (stream.readyState !== EventSource.CLOSED) return;
      streams.delete(element);
      setTimeout(watchRuns, 3000);
    });
    streams.set(element, stream);
  }
}
document.addEventListener('htmx:afterSettle', watchRuns);
document.addEventListener('visibilitychange', watchRuns);
watchRuns();

document.addEventListener('input', ({ target }) => {
  if (target.closest('#edit')) {
    document.getElementById('approve').textContent = 'Approve with edits';
  } else if (target.type === 'file') {
    const files = [...target.files];
    document.getElementById('chosen').value = files.map((file) => file.name).join(', ');

    // The server refuses a form that is too large without reading it, which would lose the message.
    const size = files.reduce((sum, file) => sum + file.size, 0);
    const isTooLarge = size > Number(target.dataset.largest) - ROOM_FOR_TEXT;
    target.setCustomValidity(isTooLarge ? 'These files are too large for one message.' : '');
    target.reportValidity();
  }
});

// A keyboard on the screen has no Shift-Enter, so there Enter must break the line.
const touchScreen = matchMedia('(pointer: coarse)');

document.addEventListener('keydown', (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (key === 'Enter' && !event.shiftKey && !touchScreen.matches && target.name === 'message') {
    event.preventDefault();
    target.form.requestSubmit();
  } else if (target.matches('input:not([type=checkbox]), textarea, select')) {
    if (key === 'Escape') target.blur();
  } else if (key === '/' && document.querySelector('[type=search]')) {
    event.preventDefault();
    document.querySelector('[type=search]').focus();
  } else if (key === 'j' || key === 'k') {
    const rows = all('[data-row]');
    const current = rows.includes(target) ? target : rows.find((row) => row.ariaCurrent);
    rows[rows.indexOf(current) + (key === 'j' ? 1 : -1)]?.focus();
  }
});
