\set n random(1, 50000)
SELECT id, surname, born, miles FROM traveller WHERE passport = 'P' || :n::bigint * 7919;
