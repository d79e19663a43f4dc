-- Inserting, indexing, joining and grouping.
CREATE TABLE sale AS
  WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 150000)
  SELECT i AS id, i * 7919 % 3001 AS customer, i % 97 * 0.25 AS price, 'item ' || i % 501 AS item
  FROM n;
CREATE INDEX by_customer ON sale (customer);
SELECT item, sum(price) AS total FROM sale GROUP BY item ORDER BY total DESC, item LIMIT 3;
SELECT count(*), avg(b.price) FROM sale a JOIN sale b USING (customer)
  WHERE a.id % 20 = 0 AND b.item LIKE '%7%';
