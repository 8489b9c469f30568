-- pgbench's TPC-B-like transaction, but each client keeps to a branch of its own and its tellers.
-- Waits for a row leave CPUs idle, and the time to wake them would swamp the time in the server.
\set branch :client_id % :scale + 1
\set teller 10 * :branch - random(0, 9)
\set account random(1, 100000 * :scale)
\set amount random(-5000, 5000)
BEGIN;
UPDATE pgbench_accounts SET abalance = abalance + :amount WHERE aid = :account;
SELECT abalance FROM pgbench_accounts WHERE aid = :account;
UPDATE pgbench_tellers SET tbalance = tbalance + :amount WHERE tid = :teller;
UPDATE pgbench_branches SET bbalance = bbalance + :amount WHERE bid = :branch;
INSERT INTO pgbench_history VALUES (:teller, :branch, :account, :amount, now());
COMMIT;
