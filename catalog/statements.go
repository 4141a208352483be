package catalog

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	catalogsql "github.com/workpile/workpile/sql"
)

// sqlFile is one embedded file: a query, a script, a migration, or an object named SCHEMA.NAME.
type sqlFile struct {
	directory, name, text string
}

func sqlFiles(directories ...string) []sqlFile {
	var files []sqlFile
	for _, directory := range directories {
		paths, _ := fs.Glob(catalogsql.Files, directory+"/*.sql")
		for _, name := range paths {
			text, _ := catalogsql.Files.ReadFile(name)
			files = append(files, sqlFile{path.Base(directory), strings.TrimSuffix(path.Base(name), ".sql"), string(text)})
		}
	}
	return files
}

// SchemaVersion returns the version of the schema that this program installs and needs.
func SchemaVersion() int { return len(sqlFiles("sqlserver/migrations")) }

func sharedQuery(name string) (string, bool) {
	text, err := catalogsql.Files.ReadFile("shared/queries/" + name + ".sql")
	return string(text), err == nil
}

var (
	schemaPrefix = regexp.MustCompile(`\b(workpile|etl|catalog|internal)\.(\w)`)
	unicodeQuote = regexp.MustCompile(`([\s(,=])N'`)
	fetchRows    = regexp.MustCompile(`OFFSET 0 ROWS FETCH NEXT (\S+) ROWS ONLY`)
	functionCall = regexp.MustCompile(`\b(workpile\.\w+)\(([\w.]+)\)`)
	include      = regexp.MustCompile(`(?m)^-- include (\S+)$`)
	commentLine  = regexp.MustCompile(`(?m)^\s*--.*\n`)
)

// forSQLite respells the four things in a shared file that SQLite spells differently.
func forSQLite(shared string) string {
	shared = functionCall.ReplaceAllStringFunc(shared, func(call string) string {
		parts := functionCall.FindStringSubmatch(call)
		body, err := catalogsql.Files.ReadFile("sqlite/functions/" + parts[1] + ".sql")
		if err != nil {
			return call
		}
		return strings.ReplaceAll(commentLine.ReplaceAllString(string(body), ""), "@text", parts[2])
	})
	shared = schemaPrefix.ReplaceAllString(shared, "${1}_$2")
	shared = unicodeQuote.ReplaceAllString(shared, "$1'")
	return fetchRows.ReplaceAllString(shared, "LIMIT $1")
}

// sqliteStatements returns an operation's statements. Those of sqlite/queries only read.
func sqliteStatements(operation string) (statements []string, isQuery bool, err error) {
	text, isQuery := sharedQuery(operation)
	if isQuery {
		text = forSQLite(text)
	} else if query, err := catalogsql.Files.ReadFile("sqlite/queries/" + operation + ".sql"); err == nil {
		text, isQuery = string(query), true
	} else if text, err = sqliteScript(operation); err != nil {
		return nil, false, err
	}
	for statement := range strings.SplitSeq(commentLine.ReplaceAllString(text, ""), ";\n") {
		if statement = strings.TrimSpace(statement); statement != "" {
			statements = append(statements, statement)
		}
	}
	return statements, isQuery, nil
}

func sqliteScript(name string) (string, error) {
	content, err := catalogsql.Files.ReadFile("sqlite/scripts/" + name + ".sql")
	text := include.ReplaceAllStringFunc(string(content), func(line string) string {
		included, includeErr := sqliteScript(include.FindStringSubmatch(line)[1])
		if includeErr != nil {
			err = includeErr
		}
		return included
	})
	return text, err
}

// sqliteViews returns the views' definitions, and a fingerprint that changes when they do.
var sqliteViews = sync.OnceValues(func() ([]sqlFile, int32) {
	views := sqlFiles("sqlite/views", "shared/views")
	hash := sha256.New()
	for _, file := range append(sqlFiles("sqlite/functions"), views...) {
		hash.Write([]byte(file.text))
	}
	sum := hash.Sum(nil)
	return views, int32(sum[0])<<16 | int32(sum[1])<<8 | int32(sum[2]) + 1
})

// sqlServerObjects returns functions, views and procedures, each after the objects that it uses.
func sqlServerObjects() []sqlFile {
	objects := sqlFiles("sqlserver/functions", "sqlserver/views", "shared/views", "sqlserver/procedures")
	var ordered []sqlFile
	seen := map[string]bool{}
	var visit func(object sqlFile)
	visit = func(object sqlFile) {
		if seen[object.name] {
			return
		}
		seen[object.name] = true
		for _, name := range objectName.FindAllString(commentLine.ReplaceAllString(object.text, ""), -1) {
			if i := slices.IndexFunc(objects, func(used sqlFile) bool { return used.name == name }); i >= 0 {
				visit(objects[i])
			}
		}
		ordered = append(ordered, object)
	}
	for _, object := range objects {
		visit(object)
	}
	return ordered
}

var objectName = regexp.MustCompile(`\b(?:workpile|etl|catalog|internal)\.\w+`)

// dropStatement removes an object, if it exists.
func (f sqlFile) dropStatement() string {
	return fmt.Sprintf("DROP %s IF EXISTS %s;", strings.ToUpper(strings.TrimSuffix(f.directory, "s")), f.name)
}
