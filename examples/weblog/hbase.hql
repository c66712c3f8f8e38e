SOURCE load.hql;

-- Loads the accounts from a file into HBase.
CREATE TABLE account_file (id int, plan string, country string)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';

LOAD DATA LOCAL INPATH 'accounts.csv' INTO TABLE account_file;

CREATE TABLE accounts (id int, plan string, country string)
STORED BY 'org.apache.hadoop.hive.hbase.HBaseStorageHandler'
WITH SERDEPROPERTIES ('hbase.columns.mapping' = ':key#b,info:plan,info:country')
TBLPROPERTIES ('hbase.table.name' = 'osmia_demo_accounts');

INSERT INTO accounts SELECT * FROM account_file;

-- Joins HBase to the log's files.
SET hive.cli.print.header=true;

SELECT count(*) AS hits, sum(h.bytes) AS bytes, a.plan
FROM hits h JOIN accounts a ON h.account = a.id
GROUP BY a.plan
ORDER BY hits DESC;

-- The table is managed, so this removes it from HBase too.
DROP TABLE accounts;
