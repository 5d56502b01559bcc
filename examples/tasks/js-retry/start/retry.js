// Calls action up to `tries` times, until it succeeds.
export async function retry(action, tries) {
  for (let i = 0; i < tries; i++) {
    try {
      return action();
    } catch {
      continue;
    }
  }
}
