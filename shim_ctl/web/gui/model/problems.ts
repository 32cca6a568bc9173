import type { Problem } from "../protocol";
import { count } from "./words";

export type Severity = Problem["severity"];

const GRAVEST_FIRST: Severity[] = ["error", "warning", "advice", "note"];

export const bySeverity = (problems: Problem[]) =>
  GRAVEST_FIRST.flatMap((severity) => problems.filter((one) => one.severity === severity));

export const gravest = (problems: Problem[]): Severity | undefined =>
  bySeverity(problems)[0]?.severity;

/** As in "1 error, 2 notes". */
export function tally(problems: Problem[]) {
  return GRAVEST_FIRST.flatMap((severity) => {
    const found = problems.filter((one) => one.severity === severity).length;
    if (found === 0) return [];
    return severity === "advice"
      ? count(found, "piece of advice", "pieces of advice")
      : count(found, severity);
  }).join(", ");
}
