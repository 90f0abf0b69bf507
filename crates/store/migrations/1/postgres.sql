
-- An unfinished run without a job gets one in the same transaction, unless it waits for its payment.
CREATE FUNCTION enqueue_run() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (SELECT 1 FROM hawker.payments WHERE run_id = NEW.id AND direction = 'sale'
        AND state NOT IN ('claimed', 'paid', 'unconfirmed')) THEN
        SELECT id INTO NEW.job FROM hawker_jobs.add_job('run', json_build_object('run', NEW.id), max_attempts => 32767);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER enqueue BEFORE INSERT OR UPDATE ON runs
    FOR EACH ROW WHEN (NEW.status = 'running' AND NEW.job IS NULL) EXECUTE FUNCTION enqueue_run();

CREATE FUNCTION sale_moved() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE hawker.runs SET job = NULL WHERE id = NEW.run_id AND status = 'running' AND job IS NULL;
    PERFORM pg_notify('hawker', 'run ' || NEW.run_id);
    RETURN NULL;
END $$;
CREATE TRIGGER moved AFTER UPDATE OF state ON payments
    FOR EACH ROW WHEN (NEW.direction = 'sale' AND NEW.state <> OLD.state) EXECUTE FUNCTION sale_moved();

-- Tells every server what has changed.
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    changed record := COALESCE(NEW, OLD);
    subject text := '';
BEGIN
    CASE TG_TABLE_NAME
        WHEN 'runs', 'listings' THEN subject := changed.id;
        WHEN 'live_steps' THEN subject := changed.run_id;
        WHEN 'reputations' THEN subject := changed.listing_id;
        WHEN 'agents' THEN subject := changed.workspace_id || ' ' || changed.flow_id;
        WHEN 'secrets' THEN subject := changed.workspace_id || ' ' || changed.name;
        ELSE NULL;
    END CASE;
    PERFORM pg_notify('hawker', TG_ARGV[0] || ' ' || subject);
    RETURN NULL;
END $$;
CREATE TRIGGER ended AFTER UPDATE OF status ON runs
    FOR EACH ROW WHEN (NEW.status <> 'running') EXECUTE FUNCTION announce('run');
CREATE TRIGGER cancelling AFTER UPDATE OF cancelling ON runs
    FOR EACH ROW WHEN (NEW.cancelling = 1) EXECUTE FUNCTION announce('cancel');
CREATE TRIGGER changed AFTER INSERT ON live_steps FOR EACH ROW EXECUTE FUNCTION announce('run');
CREATE TRIGGER changed AFTER INSERT OR UPDATE ON agents FOR EACH ROW EXECUTE FUNCTION announce('agent');
CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE ON secrets FOR EACH ROW EXECUTE FUNCTION announce('secret');
CREATE TRIGGER changed AFTER INSERT OR UPDATE ON workspaces FOR EACH ROW EXECUTE FUNCTION announce('workspaces');
CREATE TRIGGER changed AFTER INSERT OR DELETE ON workspace_keys FOR EACH ROW EXECUTE FUNCTION announce('workspaces');
CREATE TRIGGER changed AFTER INSERT OR UPDATE ON listings FOR EACH ROW EXECUTE FUNCTION announce('listing');
CREATE TRIGGER changed AFTER INSERT OR UPDATE ON reputations FOR EACH ROW EXECUTE FUNCTION announce('listing');
