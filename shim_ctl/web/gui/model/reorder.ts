/** Moves each chosen name one place. Those that have reached the end stay. */
export function shifted(names: string[], chosen: string[], direction: "up" | "down"): string[] {
  if (direction === "down") return shifted([...names].reverse(), chosen, "up").reverse();
  const result = [...names];
  for (let index = 1; index < result.length; index++) {
    if (chosen.includes(result[index]) && !chosen.includes(result[index - 1])) {
      [result[index - 1], result[index]] = [result[index], result[index - 1]];
    }
  }
  return result;
}

/** Gathers the chosen names in the gap before `names[gap]`. */
export function gathered(names: string[], chosen: string[], gap: number) {
  const stays = (name: string) => !chosen.includes(name);
  return [
    ...names.slice(0, gap).filter(stays),
    ...names.filter((name) => !stays(name)),
    ...names.slice(gap).filter(stays),
  ];
}

export const sameOrder = (one: string[], other: string[]) =>
  one.length === other.length && one.every((name, index) => name === other[index]);
