-- Where a platform does not show a point, a run holds the operations on both sides of it as one, named like TrigH+InitF1.
-- To compare with such a run, others are measured with the same operations joined.

-- The operations that a run holds only joined to the one before them.
CREATE VIEW IF NOT EXISTS run_joined AS
SELECT run, arrayJoin(arrayPopFront(splitByChar('+', name))) AS joined
FROM (SELECT run, o.name AS name FROM analyses FINAL ARRAY JOIN operations AS o WHERE o.start_kind = 'all');

-- A row for each kind of start (and 'all') and each operation (and 'Total'). Sums are kept in whole numbers,
-- so the result does not depend on the order in which rows are read. The sample holds about 5,000 requests
-- at most, chosen by their ids and in the order of their beginning.
-- Each operation in joined, such as 'InitF1+InitF2', is joined to the one before it.
CREATE VIEW IF NOT EXISTS measure_joined AS
WITH
    (SELECT sumMap(map(toString(start_kind), 1, 'all', 1)) FROM traces FINAL WHERE run = {run:String} AND complete) AS sizes,
    (SELECT any(operation_names) FROM (SELECT operation_names FROM traces FINAL WHERE run = {run:String} AND complete LIMIT 1)) AS own_names,
    arrayMap(own -> NOT has(splitByChar('+', {joined:String}), splitByChar('+', own)[1]), own_names) AS heads,
    arrayMap(parts -> arrayStringConcat(parts, '+'), arraySplit((own, head) -> head, own_names, heads)) AS names
SELECT
    kind AS start_kind,
    toUInt32(i) AS position,
    if(i = length(sums), 'Total', names[i]) AS name,
    n,
    toFloat64(sums[i]) / n / 1000 AS mean,
    if(n > 1, sqrt(toFloat64(toInt256(squares[i]) * n - toInt256(sums[i]) * sums[i]) / n / (n - 1)) / 1000, 0) AS std,
    least(greatest(ifNotFinite(kurtoses[i], 1), 1), toFloat64(n)) AS kurtosis,
    round(levels[i][1] / 1000, 6) AS min,
    round(levels[i][2] / 1000, 6) AS p25,
    round(levels[i][3] / 1000, 6) AS p50,
    round(levels[i][4] / 1000, 6) AS p75,
    round(levels[i][5] / 1000, 6) AS p95,
    round(levels[i][6] / 1000, 6) AS p99,
    round(levels[i][7] / 1000, 6) AS max,
    ifNotFinite(toFloat64(sums[i]) / toFloat64(sums[-1]), 0) AS share,
    negatives[i] AS negative,
    sample
FROM (
    SELECT
        kind,
        count() AS n,
        sumForEach(CAST(us, 'Array(Int128)')) AS sums,
        sumForEach(arrayMap(x -> toInt128(x) * x, us)) AS squares,
        kurtPopForEach(us) AS kurtoses,
        quantilesExactInclusiveForEach(0, 0.25, 0.5, 0.75, 0.95, 0.99, 1)(us) AS levels,
        sumForEach(arrayMap(x -> x < 0, us)) AS negatives,
        arrayReduce('groupArrayForEach', arrayMap(request -> arrayMap(x -> x / 1000, request.2),
            arraySort(groupArrayIf((began, us), hash % greatest(sizes[kind], 1) < 5000)))) AS samples
    FROM (
        SELECT arrayJoin([toString(start_kind), 'all']) AS kind, began, cityHash64(trace_id) AS hash,
            arrayPushBack(if({joined:String} = '', operation_us,
                arrayMap(parts -> arraySum(parts), arraySplit((part, head) -> head, operation_us, arrayResize(heads, length(operation_us))))), duration_us) AS us
        FROM traces FINAL
        WHERE run = {run:String} AND complete
    )
    GROUP BY kind
)
ARRAY JOIN arrayEnumerate(sums) AS i, arrayResize(samples, length(sums)) AS sample;

-- The rows of run_operations that cover a run, as they stand beside those of another.
-- Where nothing is joined, it names no run to measure, since measure_joined would count the traces even so.
CREATE VIEW IF NOT EXISTS compared_operations AS
WITH (SELECT arrayStringConcat(groupArray(joined), '+') FROM run_joined WHERE run = {other:String}) AS to_join
SELECT run, position, name, n, mean, std, p50, p95, sample FROM run_operations WHERE run = {run:String} AND covered AND to_join = ''
UNION ALL
SELECT {run:String}, position, name, n, mean, std, p50, p95, sample
FROM measure_joined(run = if(to_join = '', '', {run:String}), joined = to_join)
WHERE to_join != '' AND start_kind IN (SELECT covers FROM run_accounting WHERE run = {run:String});
