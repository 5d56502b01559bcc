// Returns the highest version, or undefined if there is none.
export function newest(versions) {
  return versions.sort().at(-1);
}
