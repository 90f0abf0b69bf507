import { createContext, useContext } from "react";

export type Session = {
  workspace: { id: string; name: string; domain: string | null; dailyBudgetUsdc: number };
  isAdmin: boolean;
  publicUrl: string;
  registry: "open" | "closed" | "off";
};

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error("This screen needs a session.");
  return session;
}
