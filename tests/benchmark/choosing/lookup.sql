\set id random(1, 1000)
SELECT site, host(address), model, age(installed) FROM device WHERE id = :id;
