import type { ReactNode } from "react";

export default function AgentScreen(_: { slug: string }): ReactNode {
  throw new Error("PLACEHOLDER: replace this file");
}
