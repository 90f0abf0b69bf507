import type { ReactNode } from "react";
import { useSession } from "../shell/session";
import { Card, Page } from "../ui/layout";
import { Keys } from "./Keys";
import { Secrets } from "./Secrets";

export default function SettingsScreen(): ReactNode {
  const { isAdmin } = useSession();
  return (
    <Page title="Secrets & keys" lead="Secrets let your flows into other services. Keys let programs into Hawker.">
      <Secrets />
      {isAdmin ? (
        <Keys />
      ) : (
        <Card title="Keys">
          <p className="muted">This server's admin issues and revokes the keys of your workspace.</p>
        </Card>
      )}
    </Page>
  );
}
