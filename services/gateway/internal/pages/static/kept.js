// What this tab remembers between pages and across a reload: scroll positions, opened cards and typed prompts.
// A browser may refuse to store anything, and the pages then start afresh each time.

/** Returns what was kept under a key, which is a list of names, or undefined. */
export function kept(key) {
  try {
    return JSON.parse(sessionStorage.getItem(JSON.stringify(key))) ?? undefined;
  } catch {
    return undefined;
  }
}

export function keep(key, value) {
  try {
    sessionStorage.setItem(JSON.stringify(key), JSON.stringify(value));
  } catch {
    // Storage is refused or full.
  }
}

export function forgetAll() {
  try {
    sessionStorage.clear();
  } catch {
    // Nothing was stored either.
  }
}
