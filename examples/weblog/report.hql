SOURCE load.hql;
SET hive.cli.print.header=true;

-- Each day's two busiest pages.
SELECT day, place, hits, visitors, page
FROM (
  SELECT day, page, count(*) AS hits, count(DISTINCT account) AS visitors,
         row_number() OVER (PARTITION BY day ORDER BY count(*) DESC, page) AS place
  FROM hits
  WHERE status < 400
  GROUP BY day, page) ranked
WHERE place <= 2
ORDER BY day, place;
