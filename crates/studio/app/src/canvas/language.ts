// What the server says of node types and builtins.

import { type Loaded, useApi } from "../api";
import type { Json } from "../json";
import type { FlowNode } from "./flow";

export type Schema = {
  type?: string | string[];
  format?: string;
  description?: string;
  default?: Json;
  enum?: Json[];
  const?: Json;
  anyOf?: Schema[];
  oneOf?: Schema[];
  minimum?: number;
  maximum?: number;
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
};

export type NodeType = {
  type: string;
  summary: string;
  docs: string;
  trigger: boolean;
  ports: { name: string; description: string }[];
  params: Schema;
};

export type Builtin = { name: string; signature: string; doc: string };
export type Language = { nodeTypes: NodeType[]; builtins: Builtin[]; flowSchema: Schema };

export function useLanguage(): Loaded<Language> {
  return useApi("api/language");
}

export function typeOf(language: Language, node: FlowNode): NodeType | undefined {
  return language.nodeTypes.find(({ type }) => type === node.type);
}
