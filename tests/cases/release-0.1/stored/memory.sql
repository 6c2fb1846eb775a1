PRAGMA auto_vacuum = 0;
PRAGMA journal_mode = wal;
PRAGMA application_id = 0;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE imports (path TEXT PRIMARY KEY);
INSERT INTO "imports" VALUES('{{WORLD}}/home/.lmstudio_agent_mcp/memory.json');
CREATE TABLE memories (id INTEGER PRIMARY KEY, place TEXT NOT NULL, key TEXT NOT NULL,  category TEXT NOT NULL, tags TEXT NOT NULL, created_at TEXT NOT NULL,  updated_at TEXT NOT NULL, bytes INTEGER NOT NULL, value TEXT NOT NULL, UNIQUE (place, key));
INSERT INTO "memories" VALUES(1,'','imported','old','["moved"]','2025-01-02T03:04:05+00:00','2025-02-03T04:05:06+00:00',36,'from memory.json');
INSERT INTO "memories" VALUES(4,'{{WORLD}}/home/app','style','code','["a","ü"]','2026-12-29T17:41:42+00:00','2026-12-29T17:41:42+00:00',293,'it''s "tabs"
ä 中 😀 long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long ');
INSERT INTO "memories" VALUES(5,'','style','general','[]','2026-12-29T17:41:42+00:00','2026-12-29T17:41:42+00:00',28,'the global one');
INSERT INTO "memories" VALUES(6,'{{WORLD}}/home/lib','only-lib','general','[]','2026-12-29T17:41:42+00:00','2026-12-29T17:41:42+00:00',39,'of the other workspace');
CREATE INDEX memories_by_size ON memories (place, bytes);
COMMIT;
