// Calls the server, and keeps track of whether it can be reached.

const timeout = 120_000;

/** Fires "lost", "back" and "refused", the last when the sign-in has ended. */
export const connection = new EventTarget();
let lost = false;

async function awaitReturn() {
  if (lost) return;
  lost = true;
  connection.dispatchEvent(new Event('lost'));
  do await new Promise((resolve) => setTimeout(resolve, 1500));
  while (!(await fetch('/healthz', { signal: AbortSignal.timeout(5000) }).then((reply) => reply.ok, () => false)));
  lost = false;
  connection.dispatchEvent(new Event('back'));
}

/** Returns the reply's JSON, or throws an Error with the server's reason and status. */
export async function call(method, path, body, signal) {
  let response, text;
  try {
    response = await fetch(path, {
      method,
      headers: { 'Cairn-Dashboard': '1', 'Content-Type': 'application/json' },
      body: JSON.stringify(body),
      cache: 'no-store',
      signal: AbortSignal.any([AbortSignal.timeout(timeout), signal].filter(Boolean)),
    });
    text = await response.text();
  } catch (error) {
    if (signal?.aborted) throw error;
    awaitReturn();
    throw new Error('Cairn cannot be reached. Try again once the connection is back.');
  }
  const json = text && response.headers.get('Content-Type')?.includes('json') ? JSON.parse(text) : null;
  if (response.ok) return json;
  if (response.status === 401 && path !== '/v1/sign-in') connection.dispatchEvent(new Event('refused'));
  if (response.status >= 502 && !json) awaitReturn(); // a proxy answered in its place
  const reasons = [json?.detail ?? `the server answered ${response.status}`, ...(json?.errors ?? []).map((e) => `${e.location}: ${e.message}`)];
  throw Object.assign(new Error(reasons.join('; ')), { status: response.status });
}

/** A template tag that escapes each value as one segment of a path. */
export const path = (parts, ...values) => String.raw({ raw: parts }, ...values.map(encodeURIComponent));

/** "?a=1", without the empty values. */
export function queryString(values) {
  const text = new URLSearchParams(Object.entries(values).filter(([, value]) => value)).toString();
  return text && `?${text}`;
}

/** The routes of one project, and those under /v1. `get` ends with the signal. Writes, and the `read` that follows one, never do. */
export function projectAPI(project, signal) {
  const url = (route) => (route.startsWith('/v1/') ? route : path`/v1/projects/${project}` + route);
  return {
    url,
    get: (route, query = {}) => call('GET', url(route) + queryString(query), undefined, signal),
    read: (route) => call('GET', url(route)),
    post: (route, body) => call('POST', url(route), body),
    put: (route, body) => call('PUT', url(route), body),
    patch: (route, body) => call('PATCH', url(route), body),
    delete: (route) => call('DELETE', url(route)),
  };
}
