"""What waits to be learned from, and the user's words that may overturn earlier ones."""

from sqlite_utils import Database


def migrate(db: Database) -> None:
    db.create_table("unlearned", {"project": str, "way": str, "ref": str}, pk=("project", "way", "ref"))
    rulings = db.create_table(
        "rulings", {"project": str, "exchange": str, "at": float, "text": str, "target": str, "terms": str}
    )
    rulings.create_index(["project", "at"])
    rulings.create_index(["exchange"])
    db.execute("INSERT INTO unlearned SELECT project, 'exchange', id FROM exchanges")
    # Exchanges come and go by many ways, and none of them can forget these.
    db.execute(
        """CREATE TRIGGER exchange_stored AFTER INSERT ON exchanges BEGIN
            INSERT OR REPLACE INTO unlearned VALUES (new.project, 'exchange', new.id); END"""
    )
    db.execute(
        """CREATE TRIGGER exchange_dropped AFTER DELETE ON exchanges BEGIN
            DELETE FROM unlearned WHERE project = old.project AND way = 'exchange' AND ref = old.id;
            DELETE FROM rulings WHERE exchange = old.id; END"""
    )
