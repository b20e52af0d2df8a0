-- An audit table as format version 1 has it on SQLite. Every later release must use it: never edit it.
CREATE TABLE "runs" (
  "run_id" TEXT NOT NULL, "format_version" INTEGER NULL, "started_at" TIMESTAMP NULL, "finished_at" TIMESTAMP NULL,
  "job" TEXT NULL, "command" TEXT NULL, "source" TEXT NULL, "target" TEXT NULL, "mode" TEXT NULL,
  "new" INTEGER NULL, "changed" INTEGER NULL, "deleted" INTEGER NULL,
  "identical" INTEGER NULL, "duplicate" INTEGER NULL, "invalid" INTEGER NULL,
  "inserts" INTEGER NULL, "updates" INTEGER NULL, "deletes" INTEGER NULL, "sums" TEXT NULL, PRIMARY KEY ("run_id"));
INSERT INTO runs VALUES ('night-1', 1, '2026-02-01 02:00:00', '2026-02-01 02:00:01.5',
  't', 'sync', 'in.csv', 'wh.db#t', 'cached', 1, 2, 3, 4, 5, 6, 7, 8, 9, '{}');
