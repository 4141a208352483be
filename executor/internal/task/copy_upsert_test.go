package task

import (
	"fmt"
	"strings"
)

func testCopyUpsert(w warehouse) {
	w.Chdir(w.TempDir())
	w.exec("CREATE TABLE merged (id int NULL UNIQUE, n int CHECK (n < 9), kept int DEFAULT 7); INSERT INTO merged VALUES (1, 1, 1), (2, 2, 2)")
	w.writeFile("in.csv", "id,n\n1,1\n2,3\n3,3\n,4\n1,9\n3,5\n")
	const flow = "tasks: {a: {copy: {from: {file: in.csv, settle: 0s}, to: {connection: db, table: merged, mode: upsert, key: id%s}}}}"
	w.harness(fmt.Sprintf(flow, "")).fails("in.csv: line 5: column id")
	w.expect("SELECT * FROM merged ORDER BY id", "1,1,1|2,2,2")
	w.harness(fmt.Sprintf(flow, ", errors: discard")).succeeds()
	w.expect("SELECT * FROM merged ORDER BY id", "1,1,1|2,3,2|3,5,7")

	fromJSON := strings.Replace(fmt.Sprintf(flow, ""), "in.csv", "in.jsonl", 1)
	w.writeFile("in.jsonl", `{"id":1,"kept":null}`+"\n"+`{"id":2}`+"\n")
	w.harness(fromJSON).fails("the record lacks this key")
	w.writeFile("in.jsonl", `{"id":1,"kept":null}`+"\n")
	w.harness(fromJSON).succeeds()
	w.expect("SELECT * FROM merged ORDER BY id", "1,1,NULL|2,3,2|3,5,7")

	// Both flows bring the same new keys.
	twin := fmt.Sprintf("{from: {connection: db, query: 'SELECT n AS id, 0 AS n FROM (%s) q'}, to: {connection: db, table: merged, mode: upsert, key: id}}", numbers(2))
	h := w.harness("tasks: {a: {copy: {flows: [" + twin + ", " + twin + "]}}}")
	h.succeeds()
	w.expect("SELECT COUNT(*), SUM(n) FROM merged", "100,0")
	if log := h.journal.Text(); !strings.Contains(log, "inserted 97 rows and updated 3.") || !strings.Contains(log, "inserted 0 rows and updated 0.") {
		w.Errorf("the counts are not in:\n%s", log)
	}
}

func testCopyCreates(w warehouse) {
	w.Chdir(w.TempDir())
	w.exec("CREATE TABLE origin (code varchar(5), price decimal(9,2), day date, note nvarchar(9)); " +
		"INSERT INTO origin VALUES ('k', 1.25, '2031-03-09', NULL), ('K', 2, NULL, '007')")
	run := func(from, rest string) *harness {
		return w.harness("tasks: {a: {copy: {from: {" + from + "}, to: {connection: db, create_table: true, " + rest + "}}}")
	}
	const upsert = "table: made, mode: upsert, key: code"
	run("connection: db, table: origin", upsert+"}, derive: {half: price / 2}").succeeds()
	const all = "SELECT code, CAST(price AS float), CAST(day AS varchar(10)), note, CAST(half AS float) FROM made ORDER BY price"
	w.expect(all, "k,1.25,2031-03-09,NULL,0.625|K,2,NULL,007,1")
	run("connection: db, query: \"SELECT 'k' AS code, CAST(1.255 AS decimal(9,3)) AS price\"", upsert+"}").fails("cannot hold it unchanged")

	w.writeFile("in.csv", "code,Zip,qty\nk,02134,5\nnew,1,\n")
	const file = "file: in.csv, settle: 0s"
	run(file, upsert+"}").fails("set extra_columns to add")
	run(file, upsert+", extra_columns: add}").succeeds()
	w.expect("SELECT code, Zip, qty + 1, note FROM made ORDER BY Zip", "K,NULL,NULL,007|k,02134,6,NULL|new,1,NULL,NULL")

	run(file, "table: from_file}").succeeds()
	w.writeFile("in.csv", "code,Zip,qty\nx,1,007\n")
	run(file, "table: from_file}").fails("would change")
	w.expect("SELECT Zip, qty FROM from_file ORDER BY Zip", "02134,5|1,NULL")
}
