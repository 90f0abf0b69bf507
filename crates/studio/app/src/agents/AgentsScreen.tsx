import type { ReactNode } from "react";

export default function AgentsScreen(): ReactNode {
  throw new Error("PLACEHOLDER: replace this file");
}
