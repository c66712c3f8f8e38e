-- Loads a made-up web log into a table with a partition for each day.
CREATE TABLE raw_log (
  seen_at timestamp, address string, account int, url string, status int, bytes bigint,
  client map<string,string>)
ROW FORMAT DELIMITED
  FIELDS TERMINATED BY '\t' COLLECTION ITEMS TERMINATED BY ',' MAP KEYS TERMINATED BY ':'
  NULL DEFINED AS '-';

LOAD DATA LOCAL INPATH 'access.log' INTO TABLE raw_log;

CREATE TABLE hits (seen_at timestamp, account int, page string, status int, bytes bigint, browser string)
PARTITIONED BY (day date);

INSERT OVERWRITE TABLE hits PARTITION (day)
SELECT seen_at, account, split(url, '\\?')[0], status, bytes, client['browser'], to_date(seen_at)
FROM raw_log;
