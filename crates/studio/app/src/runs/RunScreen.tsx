import type { ReactNode } from "react";

export default function RunScreen(_: { id: string; at: string }): ReactNode {
  throw new Error("PLACEHOLDER: replace this file");
}
