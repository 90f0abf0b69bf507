// The one way to the server.

import { useCallback, useEffect, useState } from "react";
import { type Json, parseJson } from "./json";

/** Raised on `window` when the server no longer knows the session. */
export const SIGNED_OUT = "hawker:signed-out";

export class ApiError extends Error {
  constructor(
    /** 0 if the server could not be reached. */
    readonly status: number,
    readonly code: string,
    message: string,
    readonly details?: Json,
  ) {
    super(message);
  }
}

export type RequestOptions = { body?: unknown; headers?: Record<string, string>; signal?: AbortSignal };

/** Fills a path, keeping each value one segment or one query value: path`api/runs/${id}`. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

/** Paths are relative, such as `api/flows`, so that a path prefix is kept. */
export async function request(method: string, to: string, options: RequestOptions = {}): Promise<Response> {
  const body = options.body instanceof Blob ? options.body : JSON.stringify(options.body);
  const headers = { "x-hawker-studio": "1", ...(body && { "content-type": "application/json" }), ...options.headers };
  const reply = await fetch(to, { method, body, headers, signal: options.signal }).catch(() => {
    throw new ApiError(0, "offline", "The server cannot be reached. Check the connection.");
  });
  if (reply.status === 401) window.dispatchEvent(new Event(SIGNED_OUT));
  return reply;
}

type Refusal = { error?: string | { code: string; message: string; details?: Json }; detail?: string };

export async function read<T>(reply: Response): Promise<T> {
  const isJson = reply.headers.get("content-type")?.includes("json");
  const body = isJson ? parseJson<unknown>(await reply.text()) : null;
  if (reply.ok) return body as T;
  const { error, detail } = (body ?? {}) as Refusal;
  if (error && typeof error === "object") throw new ApiError(reply.status, error.code, error.message, error.details);
  throw new ApiError(reply.status, error ?? "failed", detail ?? `The server answered ${reply.status}.`);
}

export async function api<T>(method: string, to: string, options?: RequestOptions): Promise<T> {
  return read<T>(await request(method, to, options));
}

export type Loaded<T> = { data?: T; error?: Error; reload: () => void };

/** Reads `to`, unless it is null. What was read stays on show during a reload. */
export function useApi<T>(to: string | null, everyMs?: number): Loaded<T> {
  const [state, setState] = useState<{ to: string; data?: T; error?: Error }>();
  const [turn, setTurn] = useState(0);
  const reload = useCallback(() => setTurn((turn) => turn + 1), []);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new turn asks for a reload
  useEffect(() => {
    if (to === null) return;
    const stop = new AbortController();
    let timer: number | undefined;
    const show = (outcome: { data: T; error: undefined } | { error: Error }): void => {
      if (stop.signal.aborted) return;
      setState((before) => ({ ...(before?.to === to && before), to, ...outcome }));
      if (everyMs) timer = window.setTimeout(reload, everyMs);
    };
    api<T>("GET", to, { signal: stop.signal }).then(
      (data) => show({ data, error: undefined }),
      (error: Error) => show({ error }),
    );
    return () => {
      stop.abort();
      window.clearTimeout(timer);
    };
  }, [to, turn, everyMs, reload]);
  return { ...(state?.to === to && state), reload };
}

export type Action = { run: (work: () => Promise<unknown>) => Promise<void>; busy: boolean; error?: Error };

/** The state of something that a button starts. */
export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  const run = useCallback(async (work: () => Promise<unknown>) => {
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: error as Error });
    }
  }, []);
  return { run, ...state };
}
