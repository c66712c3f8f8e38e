-- Loads a partitioned table, with a list and a map, into HBase: by puts, and then in bulk.
-- Run it from this folder: osmia -f load.hql
CREATE TABLE events (name string, tags array<string>, scores map<string,int>)
PARTITIONED BY (day date, id int)
ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'
COLLECTION ITEMS TERMINATED BY ',' MAP KEYS TERMINATED BY ':';

CREATE TEMPORARY TABLE arrivals (name string, tags array<string>, scores map<string,int>, day date, id int)
ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'
COLLECTION ITEMS TERMINATED BY ',' MAP KEYS TERMINATED BY ':';

LOAD DATA LOCAL INPATH 'events.txt' INTO TABLE arrivals;
INSERT INTO events PARTITION (day, id) SELECT * FROM arrivals;

-- The partition values go into the row key, and the list and the map into cells as JSON.
CREATE VIEW event_cells AS
SELECT concat(day, '_', lpad(id, 4, '0'), '_', name) AS key, to_json(tags) AS tags, to_json(scores) AS scores
FROM events;

CREATE TABLE by_puts (key string, tags string, scores string)
STORED BY 'org.apache.hadoop.hive.hbase.HBaseStorageHandler'
WITH SERDEPROPERTIES ('hbase.columns.mapping' = ':key,e:tags,e:scores')
TBLPROPERTIES ('hbase.table.name' = 'osmia_events_by_puts');

INSERT INTO by_puts SELECT * FROM event_cells;

CREATE TABLE in_bulk (key string, tags string, scores string)
STORED BY 'org.apache.hadoop.hive.hbase.HBaseStorageHandler'
WITH SERDEPROPERTIES ('hbase.columns.mapping' = ':key,e:tags,e:scores')
TBLPROPERTIES ('hbase.table.name' = 'osmia_events_in_bulk', 'hbase.table.splits' = '2024-03-02');

SET hive.hbase.bulk=true;
INSERT INTO in_bulk SELECT * FROM event_cells;

SELECT b.key, from_json(b.tags, 'array<string>'), from_json(b.scores, 'map<string,int>')['speed']
FROM in_bulk b JOIN by_puts p ON b.key = p.key AND b.tags = p.tags AND b.scores = p.scores
ORDER BY b.key;

DROP TABLE by_puts;
DROP TABLE in_bulk;
DROP VIEW event_cells;
DROP TABLE events;
