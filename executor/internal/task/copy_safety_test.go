package task

import (
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/workpile/workpile/tests/testdb"
)

func TestCopyIsSafeByDefault(t *testing.T) {
	onEachEngine(t, map[string]func(warehouse){
		"identity values":           testCopyIdentity,
		"insert triggers":           testCopyTriggers,
		"empty files":               testCopyOfEmptyFiles,
		"a watched refresh":         testCopyUnderAReader,
		"two flows and a truncate":  testCopyRivals,
		"an export reads back":      testExportReadsBack,
		"formulas":                  testExportFormulas,
		"appending to another file": testExportAppends,
	})
}

func (w warehouse) copies(from, to string) *harness {
	w.Helper()
	return w.harness("tasks: {a: {copy: {from: {" + from + "}, to: {connection: db, " + to + "}}}}")
}

func testCopyIdentity(w warehouse) {
	id := "int IDENTITY"
	if w.Engine == testdb.SQLite {
		id = "INTEGER PRIMARY KEY AUTOINCREMENT"
	}
	w.exec("CREATE TABLE numbered (id " + id + ", n int)")
	const from = `connection: db, query: "SELECT 7 AS id, 1 AS n"`
	w.copies(from, "table: numbered").fails("set keep_identity")
	w.copies(from, "table: numbered, keep_identity: false").succeeds()
	w.copies(from, "table: numbered, keep_identity: true").succeeds()
	w.copies("connection: db, query: SELECT 2 AS n", "table: numbered").succeeds()
	w.expect("SELECT id, n FROM numbered ORDER BY id", "1,1|7,1|8,2")
}

func testCopyTriggers(w warehouse) {
	w.exec("CREATE TABLE audited (n int); CREATE TABLE audit (n int)")
	if w.Engine == testdb.SQLite {
		w.exec("CREATE TRIGGER audits AFTER INSERT ON audited BEGIN INSERT INTO audit VALUES (new.n); END")
	} else {
		w.exec("CREATE TRIGGER audits ON audited AFTER INSERT AS INSERT INTO audit SELECT n FROM inserted")
	}
	w.copies("connection: db, query: SELECT 1 AS n", "table: audited").fails("set fire_triggers")
	w.copies("connection: db, query: SELECT 2 AS n", "table: audited, fire_triggers: false").succeeds()
	w.copies("connection: db, query: SELECT 3 AS n", "table: audited, fire_triggers: true").succeeds()
	w.expect("SELECT n FROM audited UNION ALL SELECT -n FROM audit ORDER BY 1", "-3|2|3")
}

func testCopyOfEmptyFiles(w warehouse) {
	w.Chdir(w.TempDir())
	w.exec("CREATE TABLE filled (a int, b int); INSERT INTO filled VALUES (1, 2)")
	for _, c := range []struct{ content, from, to, fault string }{
		{"", "", "", "should have a header"},
		{"\uFEFF\r\n", "", "", "should have a header"},
		{"", "header: true, fields: [a, b]", "", "should have a header"},
		{"", "allow_empty: true", "", ""},
		{"", "header: false", "", ""},
		{"x,y\n", "header: true, fields: [a, b]", "", ""},
		{"a,b\n", "", "truncate: true", "set allow_empty"},
		{"", "fields: [a, b]", "truncate: true", "set allow_empty"},
	} {
		w.writeFile("in.csv", c.content)
		if h := w.copies("file: in.csv, "+c.from, "table: filled, "+c.to); c.fault == "" {
			h.succeeds()
		} else {
			h.fails(c.fault)
		}
	}
	w.expect("SELECT * FROM filled", "1,2")
	w.copies("file: in.csv, allow_empty: true", "table: filled, truncate: true").succeeds()
	w.expect("SELECT * FROM filled", "")
}

func TestCopyTakesNoSemicolonsForOneColumn(t *testing.T) {
	w := warehouse{t, testdb.New(t, testdb.SQLite)}
	t.Chdir(t.TempDir())
	w.writeFile("in.csv", "name;city\nAnn;Oslo\n")
	w.copies("file: in.csv", "table: made, create_table: true").succeeds()
	w.expect("SELECT city FROM made", "Oslo")

	toFile := func(from string) *harness {
		return newHarness(t, "tasks: {a: {copy: {from: {file: in.csv, settle: 0s, "+from+"}, to: {file: out.csv, line_ending: lf}}}}")
	}
	toFile("").fails(`holds ";": set delimiter`)
	toFile(`delimiter: ";"`).succeeds()
	w.expectFile("out.csv", "name,city\nAnn,Oslo\n")
	toFile(`delimiter: ","`).succeeds()
	w.expectFile("out.csv", "name;city\nAnn;Oslo\n")

	// By its commas, this has a title and two columns.
	w.writeFile("in.csv", "id;amount\n1;1,5\n2;2,25\n3;4,1\n")
	toFile("").fails(`line 1: the line holds ";": set delimiter`)
	w.writeFile("in.csv", "sep=;\nname;city\nBo;Bern\n")
	toFile("").succeeds()
	w.expectFile("out.csv", "name,city\nBo,Bern\n")

	w.writeFile("in.csv", "Ann;Oslo\n")
	toFile("header: false").fails(`holds ";": set delimiter`)
	w.copies("file: in.csv, header: false", "table: unnamed, create_table: true").succeeds()
	w.expect("SELECT column_2 FROM unnamed", "Oslo")
}

func TestCopyOfASecondHeader(t *testing.T) {
	w := warehouse{t, testdb.New(t, testdb.SQLite)}
	t.Chdir(t.TempDir())
	w.exec("CREATE TABLE weights (time int, weight int)")
	toFile := func(from string) {
		w.harness("tasks: {a: {copy: {from: {" + from + "}, to: {file: out.csv, line_ending: lf}}}}").succeeds()
	}
	w.writeFile("in.csv", "time,weight\ntime,weight\n1,2\ntime,weight\n3,4\n")
	w.harness(`tasks: {a: {export: {connection: db, file: in.xlsx, query: "SELECT 'time' AS time, 'weight' AS weight UNION ALL VALUES (1, 2), (3, 4)"}}}`).succeeds()
	for _, file := range []string{"file: in.csv", "file: in.xlsx"} {
		toFile(file)
		w.expectFile("out.csv", "time,weight\n1,2\n3,4\n")
		toFile(file + ", header: true, fields: [t, w]")
		w.expectFile("out.csv", "t,w\n1,2\n3,4\n")
	}

	// Only types tell units from a row.
	const withUnits = "time,weight\ns,kg\n1,2\n3,4\n"
	w.writeFile("in.csv", withUnits)
	toFile("file: in.csv")
	w.expectFile("out.csv", withUnits)
	w.copies("file: in.csv", "table: made, create_table: true").fails("this may be a title")
	w.copies("file: in.csv", "table: weights").fails(`line 2: column time, value "s"`)
	toFile("file: in.csv, skip_lines: 2, fields: [time, weight]")
	w.expectFile("out.csv", "time,weight\n1,2\n3,4\n")
}

func TestCopyNamesTheLineOfABadValue(t *testing.T) {
	w := warehouse{t, testdb.New(t, testdb.SQLite)}
	t.Chdir(t.TempDir())
	w.exec("CREATE TABLE counts (id int, n int)")
	w.writeFile("in.csv", "id,n\n3,1\n\n1,many\n2,1\n")
	for steps, place := range map[string]string{
		`[]`:                     "in.csv: line 4",
		`[{where: 'id != "3"'}]`: "in.csv: line 4",
		`[{sort: {by: [id]}}]`:   "row 1",
		`[{sql: {connection: db, statement: "SELECT 1"}}]`: "row 2", // its rows wait, since both write to one database
	} {
		w.harness("tasks: {a: {copy: {from: {file: in.csv}, steps: " + steps + ", to: {connection: db, table: counts}}}}").fails(place + `: column n, value "many"`)
	}
}

func TestCopyIgnoresExtraFieldsAsALoadDoes(t *testing.T) {
	w := warehouse{t, testdb.New(t, testdb.SQLite)}
	t.Chdir(t.TempDir())
	w.exec("CREATE TABLE ids (id int)")
	w.writeFile("in.csv", "x,,id,x\na,b,1,c\n")
	w.copies("file: in.csv", "table: ids, extra_columns: ignore").succeeds()
	w.harness(`tasks: {a: {export: {connection: db, file: in.parquet, query: "SELECT 2 AS id, 'a' AS x UNION ALL VALUES (3, 'b')"}}}`).succeeds()
	w.copies("file: in.parquet", "table: ids, extra_columns: ignore").succeeds()
	w.harness(`tasks: {a: {copy: {from: {file: in.parquet}, steps: [{where: 'x == "b"'}], to: {connection: db, table: ids, extra_columns: ignore}}}}`).succeeds()
	w.expect("SELECT id FROM ids ORDER BY id", "1|2|3|3")
}

func TestCopyWaitsForAFileThatIsGrowing(t *testing.T) {
	w := warehouse{T: t}
	t.Chdir(t.TempDir())
	file, err := os.Create("in.csv")
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(file, "a,b\n2,12")
	h := newHarness(t, "tasks: {a: {copy: {from: {file: in.csv, settle: 1s}, to: {file: out.csv, line_ending: lf}}}}")
	var writing sync.WaitGroup
	writing.Go(func() {
		defer file.Close()
		time.Sleep(50 * time.Millisecond)
		fmt.Fprint(file, "345\n")
	})
	h.succeeds()
	writing.Wait()
	w.expectFile("out.csv", "a,b\n2,12345\n")
}

// A table that another refers to cannot be truncated, so both ways of emptying are watched.
func testCopyUnderAReader(w warehouse) {
	w.exec("CREATE TABLE plain (n int, pass int); CREATE TABLE referred (n int PRIMARY KEY, pass int); CREATE TABLE refers (n int REFERENCES referred (n))")
	for _, table := range []string{"plain", "referred"} {
		refresh := func(pass int, n string) *harness {
			return w.harness(fmt.Sprintf(`tasks: {a: {copy: {from: {connection: db, query: "%s"}, derive: {n: "%s", pass: %d}, to: {connection: db, table: %s, truncate: true}}}}`,
				numbers(3), n, pass, table))
		}
		refresh(1, "n").succeeds()
		stop := make(chan struct{})
		var reader sync.WaitGroup
		reader.Go(func() {
			for {
				w.expect("SELECT COUNT(*), MAX(pass) - MIN(pass) FROM "+table, "1000,0")
				select {
				case <-stop:
					return
				case <-time.After(time.Millisecond):
				}
			}
		})
		for pass := 2; pass < 5; pass++ {
			refresh(pass, "n").succeeds()
			refresh(0, "n == 999 ? 9999999999L : n").fails("column n")
		}
		close(stop)
		reader.Wait()
		w.expect("SELECT COUNT(*), MIN(pass) FROM "+table, "1000,4")
	}
}

func testCopyRivals(w warehouse) {
	w.exec("CREATE TABLE contested (n int)")
	w.harness(`
tasks:
  a:
    copy:
      flows:
        - {from: {connection: db, query: SELECT 1 AS n}, to: {connection: db, table: dbo.contested}}
        - {from: {connection: db, query: SELECT 2 AS n}, to: {connection: db, table: contested, truncate: true}}
`).fails("send both to a stream")
	w.expect("SELECT n FROM contested", "")
}

func testExportReadsBack(w warehouse) {
	w.Chdir(w.TempDir())
	w.exec(`CREATE TABLE sent (a varchar(9), b varchar(9), c varbinary(4)); CREATE TABLE received (a varchar(9), b varchar(9), c varbinary(4));
		INSERT INTO sent (a, b) VALUES (NULL, NULL), ('a', 'b'), ('', 'NULL'), ('\N', 'NULL'), ('Total', NULL)`)
	w.exec("UPDATE sent SET c = " + map[testdb.Engine]string{testdb.SQLite: "x''", testdb.SQLServer: "0x"}[w.Engine] + " WHERE a = ''")
	for _, columns := range []string{"a, b", "a, b, c"} {
		export := `tasks: {a: {export: {connection: db, query: "SELECT ` + columns + ` FROM sent ORDER BY a DESC", file: out.csv`
		w.harness(export + "}}}").fails("set null_value")
		w.harness(export + `, null_value: "NULL"}}}`).succeeds()
		w.copies(`file: out.csv, null_values: ["NULL"]`, "table: received, truncate: true").succeeds()
		w.expect("SELECT COUNT(*) FROM (SELECT "+columns+" FROM received INTERSECT SELECT "+columns+" FROM sent) x", "5")
	}
}

func testExportFormulas(w warehouse) {
	w.Chdir(w.TempDir())
	export := func(keys string) *harness {
		return w.harness(`tasks: {a: {export: {connection: db, query: "SELECT '=1+1' AS a, '-2' AS b", file: out.csv, header: false, ` + keys + "}}}")
	}
	export("").fails("set escape_formulas")
	for keys, want := range map[string]string{
		"bom: true": "\uFEFF'=1+1,-2", "escape_formulas: true": "'=1+1,'-2", "verbatim: true": "=1+1,-2", "bom: true, escape_formulas: false": "\uFEFF=1+1,-2",
	} {
		export(keys).succeeds()
		w.expectFile("out.csv", want+"\r\n")
	}
}

func testExportAppends(w warehouse) {
	w.Chdir(w.TempDir())
	for content, fault := range map[string]string{"b,a\r\n2,1\r\n": "does not start with this header", "a,b\r\n1,2": "last line is incomplete", "\uFEFFa,b\r\n": ""} {
		w.writeFile("out.csv", content)
		if h := w.harness(`tasks: {a: {export: {connection: db, query: "SELECT 3 AS a, 4 AS b", file: out.csv, append: true}}}`); fault != "" {
			h.fails(fault)
		} else {
			h.succeeds()
			content += "3,4\r\n"
		}
		w.expectFile("out.csv", content)
	}
}
