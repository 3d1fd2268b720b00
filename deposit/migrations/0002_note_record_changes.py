from django.db import migrations


def changed(columns: str) -> str:
    return " OR ".join(f"OLD.{column} IS DISTINCT FROM NEW.{column}" for column in columns.split())


# Every column that a public record shows, or that decides whether it is shown.
PUBLICATION = changed(
    "name_id status access title publisher creator language issn isbn subjects summary catalogue_record"
    " seeds[1] licence registered_at"
)
ITEM = changed(
    "state name_id publication_id title volume number issued_on entry_at started_at decided_at original_url"
    " files size erased_at"
)
NAME = changed("published_at access embargo_until after_embargo")

FORWARD = f"""
CREATE FUNCTION deposit_note_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_TABLE_NAME = 'deposit_publication' THEN
        INSERT INTO deposit_recordchange (subject, with_editions) VALUES (NEW.id, TG_OP = 'UPDATE');
    ELSIF TG_TABLE_NAME = 'deposit_item' THEN
        INSERT INTO deposit_recordchange (subject) VALUES (NEW.id);
    ELSIF TG_TABLE_NAME = 'purl_name' THEN
        INSERT INTO deposit_recordchange (subject) SELECT id FROM deposit_item WHERE name_id = NEW.id;
    ELSE
        INSERT INTO deposit_recordchange (subject, with_editions)
        VALUES (coalesce(NEW.publication_id, OLD.publication_id), true);
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER record_added AFTER INSERT ON deposit_publication
    FOR EACH ROW WHEN (NEW.name_id IS NOT NULL) EXECUTE FUNCTION deposit_note_change();
CREATE TRIGGER record_changed AFTER UPDATE ON deposit_publication
    FOR EACH ROW WHEN ({PUBLICATION}) EXECUTE FUNCTION deposit_note_change();
CREATE TRIGGER record_added AFTER INSERT ON deposit_item
    FOR EACH ROW WHEN (NEW.state = 'deposited') EXECUTE FUNCTION deposit_note_change();
CREATE TRIGGER record_changed AFTER UPDATE ON deposit_item
    FOR EACH ROW WHEN ('deposited' IN (OLD.state, NEW.state) AND ({ITEM})) EXECUTE FUNCTION deposit_note_change();
CREATE TRIGGER record_changed AFTER UPDATE ON purl_name
    FOR EACH ROW WHEN ({NAME}) EXECUTE FUNCTION deposit_note_change();
CREATE TRIGGER record_changed AFTER INSERT OR DELETE ON deposit_publication_collections
    FOR EACH ROW EXECUTE FUNCTION deposit_note_change();

INSERT INTO deposit_recordchange (subject, with_editions) SELECT id, true FROM deposit_publication;
"""


class Migration(migrations.Migration):
    dependencies = [("deposit", "0001_initial")]
    operations = [migrations.RunSQL([FORWARD], "DROP FUNCTION deposit_note_change CASCADE")]
