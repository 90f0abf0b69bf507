import type { ReactNode } from "react";

export default function RunScreen(_: { id: string }): ReactNode {
  throw new Error("PLACEHOLDER: replace this file");
}
