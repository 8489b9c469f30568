-- Messages pass round a ring of workers.  Starting a worker costs about as much as 20,000 of them.
\set messages 20000 * :workers
SELECT test_shm_mq_pipelined(16384, 'spintune', :messages, :workers);
