from django.db import migrations

FORWARD = """
CREATE FUNCTION purl_for_good() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'TRUNCATE' AND current_setting('tombo.allow_truncate', true) = 'on' THEN
        RETURN NULL;
    END IF;
    RAISE 'A name is for good: % on % is refused', TG_OP, TG_TABLE_NAME USING ERRCODE = 'restrict_violation';
END $$;

CREATE TRIGGER kept BEFORE DELETE OR TRUNCATE ON purl_name EXECUTE FUNCTION purl_for_good();
CREATE TRIGGER kept BEFORE DELETE OR TRUNCATE ON purl_purl EXECUTE FUNCTION purl_for_good();
CREATE TRIGGER unaltered BEFORE UPDATE ON purl_name FOR EACH ROW WHEN (
    NEW.urn <> OLD.urn OR NEW.key <> OLD.key
    OR (OLD.published_at IS NOT NULL AND NEW.published_at IS NULL)
    OR (OLD.same_as_id IS NOT NULL AND NEW.same_as_id IS DISTINCT FROM OLD.same_as_id)
) EXECUTE FUNCTION purl_for_good();
CREATE TRIGGER unaltered BEFORE UPDATE ON purl_purl FOR EACH ROW WHEN (NEW.path <> OLD.path)
    EXECUTE FUNCTION purl_for_good();
"""


class Migration(migrations.Migration):
    dependencies = [("purl", "0001_initial")]
    operations = [migrations.RunSQL([FORWARD], "DROP FUNCTION purl_for_good CASCADE")]
