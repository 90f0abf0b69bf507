// Small flows for tests to run.

import type { Flow } from "./hawker";

export type Node = { id: string; type: string; label?: string; params?: object };

/** An input node `start`, then `nodes`, then an output node `reply`. */
export function chain(id: string, nodes: Node[] = [], fields: object = {}): Flow {
  return { id, nodes: [{ id: "start", type: "input" }, ...nodes, { id: "reply", type: "output" }], ...fields };
}

export function transform(id: string, expression: string, label?: string): Node {
  return { id, type: "transform", label, params: { expression } };
}

export function http(id: string, url: string, params: object = {}): Node {
  return { id, type: "http", params: { url, failOnStatus: true, ...params } };
}

export function loop(id: string, flowId: string): Node {
  return { id, type: "loop", params: { flowId, maxIterations: 10_000, collect: "result" } };
}
