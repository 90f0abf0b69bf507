import type { ReactNode } from "react";

export default function RunsScreen(): ReactNode {
  throw new Error("PLACEHOLDER: replace this file");
}
