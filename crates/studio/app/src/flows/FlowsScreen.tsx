import type { ReactNode } from "react";

export default function FlowsScreen(): ReactNode {
  throw new Error("PLACEHOLDER: replace this file");
}
