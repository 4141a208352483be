package task

import (
	"archive/zip"
	"io/fs"
	"strings"
	"testing"

	"github.com/workpile/workpile/tests/testdb"
)

// TestImportedWords passes a value through an Object variable, merges without regard to case, and fails only on text that is too long.
func TestImportedWords(t *testing.T) {
	w := warehouse{t, testdb.New(t, testdb.SQLite)}
	w.exec("CREATE TABLE words (word text, n int); CREATE TABLE given (word text); CREATE TABLE marked (word text); CREATE TABLE refused (word text)")
	run := w.imported("Words")
	run().succeeds()
	w.exec("INSERT INTO words VALUES ('οδος', 5), ('ΟΔΟΣ', 6), ('οδος', 7), ('Ulm', 2), ('ulm', 3), ('Bonn', -2), ('Aue', 0)")
	run().succeeds()
	w.expect("SELECT word FROM given ORDER BY rowid", "NULL|7")
	w.expect("SELECT word FROM marked ORDER BY rowid", "NULL|Ul!|ulm!|οδος!|ΟΔΟΣ!|οδος!")
	w.expect("SELECT word FROM refused", "Bonn")
	w.exec("INSERT INTO words VALUES ('Essen', 5)")
	run().fails("does not fit (DT_WSTR,5)")
}

func TestImportedSortAndJoinFoldCase(t *testing.T) {
	w := warehouse{t, testdb.New(t, testdb.SQLite)}
	w.exec("CREATE TABLE cache_codes (code int, name text, since date, price decimal(9,2)); CREATE TABLE cache_sales (id int, code int, since date)")
	w.exec("CREATE TABLE cache_names (id int, name text); CREATE TABLE cache_found (id int, name text, price decimal(9,2))")
	w.exec("CREATE TABLE cache_paired (id int, name text, since date, price decimal(9,2))")
	w.exec("INSERT INTO cache_codes VALUES (1, 'ΟΔΟΣ', NULL, 1), (2, 'οδος', NULL, 2), (3, 'Straße', NULL, 3), (4, 'ILIK', NULL, 4)")
	w.exec("INSERT INTO cache_names VALUES (1, 'οδος'), (2, 'STRASSE'), (3, 'ılık'), (4, 'οδός')")
	w.imported("Caches")().succeeds()
	w.expect("SELECT id, name FROM cache_paired ORDER BY id", "1,ΟΔΟΣ|2,Straße")
}

// TestImportedRowsEndInCR keeps an LF as part of a value, even just after a row's end.
func TestImportedRowsEndInCR(t *testing.T) {
	w := warehouse{t, testdb.New(t, testdb.SQLite)}
	run := w.imported("Files", "_x000D__x000A_", "_x000D_", "{LF}", "{CR}")
	w.provideFiles("id|name\r2|Ulm\r3|B\nn\r", "id,note\r1,a\nb\r2,c\r")
	run().succeeds()
	w.expect("SELECT * FROM bulk_rows ORDER BY id", "2,Ulm|3,B\nn")
	w.expect("SELECT * FROM flat_rows ORDER BY id", "1,a\nb|2,c")

	w.writeFile("mixed.csv", "a,b\rx,1\r\ny,2\r")
	w.harness(`tasks: {a: {copy: {from: {file: mixed.csv, line_ending: cr, verbatim: true, settle: 0s}, to: {file: out.csv, line_ending: cr}}}}`).succeeds()
	w.expectFile("out.csv", "a,b\rx,1\r\"\ny\",2\r")
	w.writeFile("windows.csv", "a,b\r\nx,1\r\n")
	w.harness(`tasks: {a: {copy: {from: {file: windows.csv, line_ending: cr, settle: 0s}, to: {file: out.csv}}}}`).fails("ends in crlf, and line_ending is cr")
}

// defineNames gives a workbook some defined names.
func (w warehouse) defineNames(path, names string) {
	w.Helper()
	book, err := zip.OpenReader(path)
	if err != nil {
		w.Fatal(err)
	}
	var content strings.Builder
	out := zip.NewWriter(&content)
	for _, entry := range book.File {
		text, _ := fs.ReadFile(book, entry.Name)
		part, _ := out.Create(entry.Name)
		if _, err := part.Write([]byte(strings.Replace(string(text), "</sheets>", "</sheets><definedNames>"+names+"</definedNames>", 1))); err != nil {
			w.Fatal(err)
		}
	}
	out.Close()
	book.Close()
	w.writeFile(path, content.String())
}

// TestImportedRangesAndQueries reads a block that has other cells on every side.
func TestImportedRangesAndQueries(t *testing.T) {
	const sheet, all = "'Plan 31$'", "1,1,1.5|1,2,2.5|2,2,4|3,1,0.1|3,2,6"
	query := func(text string) []string {
		return []string{`"AccessMode">0<!--plan-->`, `"AccessMode">2`, "SELECT [Shop no#], Jan, Feb FROM [Plan 31$] WHERE ([Shop no#] IS NOT NULL)", text}
	}
	for _, c := range []struct {
		changes       []string
		want, failure string
	}{
		{[]string{sheet, "'Jo''s plan$B3:D6'"}, all, ""},
		{[]string{sheet, "shops"}, all, ""},
		{query("SELECT * FROM Shops WHERE len(jan)&gt;0 AND (Feb &lt;&gt; 2.5) AND Jan = 0.1"), "3,1,0.1|3,2,6", ""},
		{query("SELECT [Shop no#], `Old Jan` as Jan, Feb FROM `Wide` WHERE [Old Jan] &gt;= 8"), "2,1,8|2,2,4|3,1,9|3,2,6", ""},
		{[]string{sheet, "Parts"}, "", "not one block of cells"},
		{[]string{sheet, "Local"}, "", "for one sheet only"},
		{[]string{sheet, "Other"}, "", "defines no such name"},
		{[]string{sheet, "Gone"}, "", "were deleted"},
	} {
		t.Run(c.changes[len(c.changes)-1], func(t *testing.T) {
			w := warehouse{t, testdb.New(t, testdb.SQLite)}
			w.exec("CREATE TABLE planned (shop int, month int, amount float)")
			run := w.imported("Workbook", append(c.changes, `DTS:refId="Report"`, `DTS:refId="Report" DTS:Disabled="True"`)...)
			w.harness(`tasks: {a: {export: {connection: db, file: plan.xlsx, sheet: "Jo's plan", query: "VALUES ('x', 'Title', NULL, NULL, NULL),
  ('Jan', 'Shop no.', 'Jan', 'Feb', 'Old Jan'), (9, 1, 1.5, 2.5, 7), (9, 2, NULL, 4, 8), (9, 3, 0.1, 6, 9), (9, 'Total', 1.6, 12.5, 24)"}}}`).succeeds()
			w.defineNames("plan.xlsx", `<definedName name="Shops">'Jo''s plan'!$B$3:$D$6</definedName><definedName name="Wide">'Jo''s plan'!$B$3:$E$6</definedName>
<definedName name="Gone">#REF!$B$3:$D$6</definedName><definedName name="Parts">'Jo''s plan'!$B$3:$D$4,'Jo''s plan'!$B$6:$D$6</definedName><definedName name="Local" localSheetId="0">'Jo''s plan'!$B$3:$D$6</definedName>`)
			if c.failure != "" {
				run().fails(c.failure)
				return
			}
			run().succeeds()
			w.expect("SELECT * FROM planned ORDER BY 1, 2", c.want)
		})
	}
}

func TestRangeOfOneCellOrNoneOrEmptyColumns(t *testing.T) {
	w := warehouse{t, testdb.New(t, testdb.SQLite)}
	w.Chdir(w.TempDir())
	w.exec("CREATE TABLE rates (a int, b int); INSERT INTO rates VALUES (1, 2), (3, 4)")
	w.harness(`tasks: {a: {export: {connection: db, file: plan.xlsx, sheet: Plan, query: "SELECT * FROM rates ORDER BY a"}}}`).succeeds()
	w.defineNames("plan.xlsx", `<definedName name="Rate">Plan!$B$2</definedName>`)
	w.harness(`tasks: {a: {copy: {from: {file: plan.xlsx, format: xlsx, range: Rate, header: false, settle: 0s}, to: {file: out.csv, header: false}}}}`).succeeds()
	w.expectFile("out.csv", "2\r\n")
	w.harness(`tasks: {a: {copy: {from: {file: plan.xlsx, format: xlsx, range: "K3:M9", settle: 0s}, to: {file: out.csv}}}}`).fails("the range K3:M9 of")
	w.harness(`tasks: {a: {copy: {from: {file: plan.xlsx, format: xlsx, range: "B2:D3", header: false, settle: 0s}, to: {file: out.csv, line_ending: lf}}}}`).succeeds()
	w.expectFile("out.csv", "column_1,column_2,column_3\n2,,\n4,,\n")
}

func TestImportedSourceTakesSystemVariable(t *testing.T) {
	w := warehouse{t, testdb.New(t, testdb.SQLite)}
	run := w.imported("Files", "{0A0B0C0D-EDCB-4ABC-8DEF-0123456789AB};", "System::TaskName;", "id &gt;= ?", "? = 'Narrow'")
	w.provideFiles("id|name\n2|Ulm\n3|Bonn\n", "id,note\r\n")
	run().succeeds()
	w.expect("SELECT * FROM narrow_rows ORDER BY id", "2,Ulm|3,Bonn")
}
