// A classic script, so that it runs before the first paint.
try {
  document.documentElement.dataset.theme = localStorage.getItem('theme') ?? 'auto';
} catch {
  // Storage is blocked: follow the system.
}
