// The owner's API, and the token that opens it.

const TOKEN = "swarmix-token";
let changes = Promise.resolve();

/** A failure in words for the owner. Status 0 means that the peer did not answer. */
export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export async function request(method, path, body) {
  const token = localStorage.getItem(TOKEN);
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  if (!(body instanceof Blob)) body = JSON.stringify(body);
  const response = await fetch(`/v1/${path}`, { method, headers, body }).catch(() => {
    throw new ApiError(0, "Your peer did not answer.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ detail: response.statusText }));
  throw new ApiError(response.status, problem.detail);
}

export async function call(method, path, body) {
  const response = await request(method, path, body);
  return response.status === 204 ? null : response.json();
}

export const get = (path, query) =>
  call("GET", query ? `${path}?${new URLSearchParams(query)}` : path);

/** Calls that change something. They go one at a time, so the last click is the one that stays. */
export function change(method, path, body) {
  dispatchEvent(new Event("changing"));
  const done = changes.then(() => call(method, path, body));
  changes = done.then(() => dispatchEvent(new Event("changed")), () => {});
  return done;
}

/** What `read` gives once all changes are made, or null if another was asked for meanwhile. */
export async function steady(read) {
  const before = changes;
  const answer = await before.then(read);
  return before === changes ? answer : null;
}

/** Keeps the token that a link's `#ticket=…` or `#token=…` gives. Says whether it has either. */
export async function signIn(link) {
  const [, kind, secret] = link.match(/#(ticket|token)=(\S+)/) ?? [];
  if (!kind) return false;
  history.replaceState(null, "", location.pathname); // the address must not keep a secret
  const given = { token: decodeURIComponent(secret) };
  const { token } = kind === "ticket" ? await call("POST", "session", given) : given;
  localStorage.setItem(TOKEN, token);
  return true;
}
