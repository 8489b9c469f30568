CREATE SEQUENCE spintune_numbers;
