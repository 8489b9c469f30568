-- Without CACHE, each call locks the sequence's page.
SELECT count(nextval('spintune_numbers')) FROM generate_series(1, 1000);
