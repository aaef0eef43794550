"""On random schemas, undo() restores exactly the earlier state, or refuses and changes nothing.

Every row has a "uid" that never changes and that no key uses. By it the test merges three
states on its own: before the run, after it, and after the later edits. Some of those edits
put another row, table or column under a key or name that the run knew.

HARNESS_UNDO_SEEDS sets the number of seeds.
"""

import itertools
import os
import random
from collections import Counter

from run_support import actions, by_drive, call, define_agent, define_tool
from undo_support import undo

SEEDS = int(os.environ.get("HARNESS_UNDO_SEEDS", "20"))
ROUNDS, CALLS = 6, 3
ACTIONS = ["CASCADE", "CASCADE", "SET NULL", "NO ACTION", "RESTRICT"]
COLUMNS = ["id", "parent", "code", "a", "b", "revision", "serial", "note"]
VALUES = {
    "int": ["1", "2", "3", "NULL"],
    "text": ["''", "'it''s'", r"E'a\\b\n'", "'NULL'", "NULL", "repeat(md5('x'), 9000)"],
    "numeric": ["1.0", "1.00", "'NaN'"],
    "float8": ["0.1::float8 + 0.2", "'-0'", "0"],
    "json": ["""'{"b": 1,  "a": 2}'""", "'null'", "NULL"],
    "int[]": ["'[0:1]={1,NULL}'", "'{1,NULL}'", "'{}'"],
    "timestamptz": ["'2020-01-01 00:00:00.000001+05'", "'infinity'"],
}
SHARED = """
    CREATE SEQUENCE uid;
    CREATE TABLE script (number int, position serial, statement text);
    CREATE FUNCTION attempt(statement text) RETURNS void LANGUAGE plpgsql AS $$
    BEGIN
        EXECUTE statement;
    EXCEPTION WHEN integrity_constraint_violation OR feature_not_supported THEN
    END $$;
    CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN INSERT INTO s.audit (op) VALUES (TG_OP); RETURN NULL; END $$;
    CREATE FUNCTION tally() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN UPDATE s.tally SET n = n + 1 WHERE name = TG_ARGV[0]; RETURN NULL; END $$;
    CREATE FUNCTION revise() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN NEW.revision := OLD.revision + 1; RETURN NEW; END $$"""
UID = "uid bigint DEFAULT nextval('public.uid')"
TRIGGERS = [
    "audit AFTER INSERT OR UPDATE OR DELETE ON s.{0} FOR EACH ROW EXECUTE FUNCTION audit()",
    "tally AFTER INSERT OR DELETE ON s.{0} FOR EACH STATEMENT EXECUTE FUNCTION tally('{0}')",
    "revise BEFORE UPDATE ON s.{0} FOR EACH ROW EXECUTE FUNCTION revise()",
]


class World:
    def __init__(self, db, seed):
        self.db, self.random, self.ids = db, random.Random(seed), itertools.count(1)
        self.types, self.parents, self.keyed, self.unique = {}, {}, [], []
        self.replaced, self.passed_on = set(), {}
        db.execute(f"""DROP SCHEMA IF EXISTS s CASCADE; CREATE SCHEMA s;
                       CREATE TABLE s.audit ({UID}, op text);
                       CREATE TABLE s.tally ({UID}, name text PRIMARY KEY, n int DEFAULT 0)""")
        for number in range(self.random.randint(2, 4)):
            self.create_table(f"t{number}", number == 0 or self.chance(0.8))
        for table in self.types:
            self.add_foreign_key(table)
        self.edit([self.insert(table) for _ in range(6) for table in self.types])

    def chance(self, probability):
        return self.random.random() < probability

    def create_table(self, name, has_key):
        self.types[name] = self.random.choice(list(VALUES))
        is_partitioned = self.chance(0.35)
        unique = "" if is_partitioned else self.random.choice(["", "UNIQUE", "UNIQUE DEFERRABLE"])
        self.db.execute(f"""
            CREATE TABLE s.{name} (
                {UID}, id int {"PRIMARY KEY" * has_key}, parent int, code int {unique},
                a int, b {self.types[name]}, revision int DEFAULT 0, note int,
                serial int GENERATED ALWAYS AS IDENTITY,
                twice int GENERATED ALWAYS AS (a * 2) STORED
            ) {"PARTITION BY HASH (id)" * is_partitioned};
            INSERT INTO s.tally (name) VALUES ('{name}')""")
        for part in range(2 * is_partitioned):
            self.db.execute(f"""CREATE TABLE s.{name}_{part} PARTITION OF s.{name}
                                FOR VALUES WITH (MODULUS 2, REMAINDER {part})""")
        for trigger in TRIGGERS:
            if self.chance(0.3):
                self.db.execute("CREATE TRIGGER " + trigger.format(name))
        self.keyed += [name] * has_key
        self.unique += [name] * bool(unique)

    def add_foreign_key(self, table):
        """The key may refer to any table that has a primary key, so cycles occur too."""
        choice = self.random.choice
        self.parents[table] = choice(self.keyed)
        self.db.execute(f"""
            ALTER TABLE s.{table} ADD FOREIGN KEY (parent) REFERENCES s.{self.parents[table]}
            ON DELETE {choice(ACTIONS)} ON UPDATE {choice(ACTIONS)} {choice(["", "DEFERRABLE"])}""")

    def some_id(self, table):
        offset = self.random.randrange(5)
        return f"(SELECT id FROM s.{table} ORDER BY id DESC OFFSET {offset} LIMIT 1)"

    def values(self, table):
        return {
            "id": str(next(self.ids)),
            "parent": self.some_id(self.parents[table]),
            "code": str(self.random.randrange(14)),
            "a": str(self.random.randrange(100)),
            "b": self.random.choice(VALUES[self.types[table]]),
        }

    def insert(self, table, **given):
        values = self.values(table) | {name: value for name, value in given.items() if value}
        return f"INSERT INTO s.{table} ({', '.join(values)}) VALUES ({', '.join(values.values())})"

    def statements(self, most):
        return [self.statement() for _ in range(self.random.randint(1, most))]

    def statement(self):
        table = self.random.choice(list(self.types))
        where = f"WHERE id {self.random.choice(['=', '=', '>='])} {self.some_id(table)}"
        if self.chance(0.3):
            return self.insert(table)
        if self.chance(0.25):
            return f"DELETE FROM s.{table} {where}"
        column, value = self.random.choice(list(self.values(table).items()))
        return f"UPDATE s.{table} SET {column} = {value} {where}"

    def replace_rows(self, table):
        """Replaces some rows with copies that differ only in their uid and identity."""
        columns = "id, parent, code, a, b, revision, note"
        self.edit(
            [
                f"""WITH gone AS (DELETE FROM s.{table} WHERE id >= {self.some_id(table)}
                                     RETURNING *)
                       INSERT INTO s.{table} ({columns}) SELECT {columns} FROM gone"""
            ]
        )

    def replace_column(self, table):
        self.db.execute(f"""ALTER TABLE s.{table} RENAME b TO b{next(self.ids)};
                            ALTER TABLE s.{table} ADD b {self.types[table]}""")
        self.replaced.add(table)

    def replace_audit(self):
        old = f"audit{next(self.ids)}"
        self.db.execute(f"""ALTER TABLE s.audit RENAME TO {old};
                            CREATE TABLE s.audit (LIKE s.{old} INCLUDING ALL);
                            INSERT INTO s.audit TABLE s.{old}""")
        self.replaced.add("audit")

    def edit_later(self, written):
        if self.chance(0.6):
            self.edit(self.statements(3))
        for table in self.types:
            if table in written and self.chance(0.15):
                self.replace_rows(table)
            if self.chance(0.05):
                self.replace_column(table)
            if self.chance(0.3):
                self.edit([self.insert(table, parent=self.passed_on.get(self.parents[table]))])
        if self.chance(0.1):
            self.replace_audit()

    def annotate(self, before):
        """Edits a column that no run writes, in the rows that were there before it."""
        with self.db.transaction():
            self.db.execute("SET LOCAL session_replication_role = replica")
            for table in self.keyed:
                self.db.execute(
                    f"UPDATE s.{table} SET note = {next(self.ids)} WHERE uid = ANY (%s::bigint[])",
                    ([uid for _, uid in before],),
                )

    def vacuum(self):
        self.db.execute("VACUUM " + ", ".join(f"s.{table}" for table in self.types))

    def pass_id_on(self):
        """Gives the id of one row to a new one."""
        table = self.random.choice(self.keyed)
        taken = self.db.value(f"SELECT coalesce({self.some_id(table)}, 0)::text")
        self.passed_on[table] = taken
        move = f"UPDATE s.{table} SET id = {next(self.ids)} WHERE id = {taken}"
        return [move, self.insert(table, id=taken)]

    def edit(self, statements):
        self.db.execute("SELECT attempt(s) FROM unnest(%s::text[]) s", (statements,))

    def act(self):
        self.db.execute("DELETE FROM script")
        self.replaced, self.passed_on = set(), {}
        for number in range(CALLS):
            self.db.execute(
                "INSERT INTO script (number, statement) SELECT %s, unnest(%s::text[])",
                (number, self.pass_id_on() if self.chance(0.15) else self.statements(2)),
            )
        run = by_drive(self.db)
        assert actions(self.db, run, "status, reason") == [("confirmed", None)] * CALLS
        return run

    def state(self):
        """Each row's values as text, by table and uid."""
        columns = {"audit": ["op"], "tally": ["name", "n"]} | dict.fromkeys(self.types, COLUMNS)
        rows = self.db.rows(
            " UNION ALL ".join(
                f"SELECT '{table}', uid, ARRAY[{'::text, '.join(names)}::text] FROM s.{table}"
                for table, names in columns.items()
            )
        )
        state = {(table, uid): values for table, uid, values in rows}
        assert len(state) == len(rows)
        return state

    def parents_in(self, state):
        """The row that each row refers to."""
        by_id = {(table, values[0]): uid for (table, uid), values in state.items()}
        return {
            (table, uid): by_id.get((self.parents[table], values[1]))
            for (table, uid), values in state.items()
            if table in self.parents
        }

    def check_constraints(self):
        for table, parent in self.parents.items():
            orphan = f"parent IS NOT NULL AND parent NOT IN (SELECT id FROM s.{parent})"
            assert self.db.rows(f"SELECT * FROM s.{table} WHERE twice <> a * 2 OR {orphan}") == []
        for table in self.unique:
            assert self.db.rows(f"SELECT code FROM s.{table} GROUP BY 1 HAVING count(*) > 1") == []


def merge(before, after, later):
    """The state that an undo must leave, or None if it would lose a later edit."""
    merged = dict(later)
    for row in before.keys() | after.keys():
        old, new, now = before.get(row), after.get(row), later.get(row)
        if old == new:
            continue
        if new is None:
            merged[row] = old
        elif now is None or (old is None and now != new):
            return None
        elif old is None:
            del merged[row]
        elif any(n not in (o, c) for o, n, c in zip(old, new, now, strict=True)):
            return None
        else:
            merged[row] = [o if o != n else c for o, n, c in zip(old, new, now, strict=True)]
    return merged


def check_identities(world, before, after, later):
    """No row has another parent by the way, and nothing was written to a namesake."""
    now = world.state()
    parents, later_parents = world.parents_in(now), world.parents_in(later)
    for row in parents.keys() & later_parents.keys():
        if now[row][1] == later[row][1] and before.get(row) == after.get(row):
            assert parents[row] == later_parents[row]
    b = COLUMNS.index("b")
    for row in now.keys() | later.keys():
        if row[0] in world.replaced and now.get(row) != later.get(row):
            assert row[0] != "audit" and now[row][b] == later[row][b]


def play_round(world):
    before = world.state()
    run = world.act()
    after = world.state()
    is_harmless = world.chance(0.35)
    if is_harmless and world.chance(0.5):
        world.annotate(before)
    if not is_harmless:
        world.edit_later({row[0] for row in after if after[row] != before.get(row)})
    if world.chance(0.5):
        world.vacuum()
    later = world.state()

    ending = undo(world.db, run)
    if ending["status"] != "completed":
        assert ending["reason_code"] == "conflict", ending["reason"]
        assert not is_harmless and (later != after or world.replaced), ending["reason"]
        assert world.state() == later
        return "refused"

    assert world.state() == merge(before, after, later)
    check_identities(world, before, after, later)
    world.check_constraints()
    if world.chance(0.5):
        assert undo(world.db, ending)["reason"] is None
        assert world.state() == later
    return "restored" if later == after else "merged"


def test_undo_restores_exactly_or_changes_nothing(db, record_property):
    db.execute(SHARED)
    body = """PERFORM attempt(statement)
              FROM (SELECT * FROM script WHERE number = n ORDER BY position) s; RETURN 'done';"""
    define_tool(db, "work(n int)", body, reversible=True)
    define_agent(db, replies=[*(call("work", n=n) for n in range(CALLS)), "Done."])

    outcomes = Counter()
    for seed in range(SEEDS):
        try:
            world = World(db, seed)
            outcomes.update(play_round(world) for _ in range(ROUNDS))
        except Exception as error:
            error.add_note(f"with seed {seed}")
            raise
    record_property("summary", str(dict(outcomes)))
    assert outcomes.keys() == {"restored", "merged", "refused"}
