// Returns the highest version, or undefined if there is none.
export function newest(versions) {
  return [...versions].sort((a, b) => a.localeCompare(b, "en", { numeric: true })).at(-1);
}
