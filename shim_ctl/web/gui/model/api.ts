import type { Failure, Operations } from "../protocol";
import { changed } from "./changes";

export class Refusal extends Error {
  constructor(readonly failure: Failure) {
    super(failure.error);
  }
}

export class Unreachable extends Error {
  constructor() {
    super("The editor's server does not answer.");
  }
}

export const connection = { lost: false };

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : `${error}`);

const TIMEOUT_MS = 60_000;
/** What a server says that was started anew on the same port, and so has another token. */
const FORBIDDEN = 403;

/** A double cannot hold every 64-bit integer, and the server reads a string as typed. */
function keepDigits(_key: string, value: unknown, context?: { source?: string }) {
  const source = context?.source ?? "";
  return /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? source : value;
}

async function post(operation: string, request: object) {
  try {
    const response = await fetch(`api/${operation}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(request),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (response.status === FORBIDDEN) return null;
    return { ok: response.ok, body: JSON.parse(await response.text(), keepDigits) };
  } catch {
    return null;
  }
}

export async function call<Name extends keyof Operations>(
  operation: Name,
  request: Operations[Name]["request"],
): Promise<Operations[Name]["reply"]> {
  const reply = await post(operation, request);
  if (connection.lost !== !reply) {
    connection.lost = !reply;
    changed();
  }
  if (!reply) throw new Unreachable();
  if (!reply.ok) throw new Refusal(reply.body);
  return reply.body;
}
