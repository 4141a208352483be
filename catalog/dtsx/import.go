// Package dtsx converts SSIS packages, from SQL Server 2008 on, into a workpile project.
//
// What it cannot convert becomes a task that fails when it is reached, and an entry in the report.
package dtsx

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/workpile/workpile/catalog/spec"
)

// A Result is a project that passes spec.Parse, and the report on it.
type Result struct {
	// Files holds the project, the source of scripts, and the report as ReportFile.
	Files  spec.Files
	Report Report
}

// Import converts a .dtsx file, an .ispac file or a project's folder. A single package brings along the
// connections and parameters beside it, and the packages that it runs. A package that cannot be read is no error:
// the report gives the cause.
func Import(path string) (*Result, error) {
	source, err := openSource(path)
	if err != nil {
		return nil, err
	}
	defer source.close()
	p := newProject(source)
	for _, f := range source.packages {
		p.enlist(f)
	}
	for i := 0; i < len(p.packages); i++ { // a package may enlist its children
		p.packages[i].convertFile()
	}
	return p.finish()
}

// A project is one import.
type project struct {
	source   *source
	spec     *spec.Project
	packages []*converter
	names    nameSet // of packages
	secrets  []Secret
	// written and read are the uses of caches, raw files and named ranges.
	written, read []handover
	// shared converts the project's parameters and connections, as if they were those of a package.
	shared *converter
}

func newProject(source *source) *project {
	p := &project{source: source, spec: spec.New[spec.Project](), names: nameSet{"project": true}}
	p.spec.Name = cleanName(source.name, `/\`, 128)
	p.shared = newConverter(p, file{}, "")
	c := p.shared
	c.namespace = projectNamespace
	read := func(files []file) (roots []*element) {
		for _, f := range files {
			root, err := f.read()
			if err == nil && root.name == "EncryptedData" {
				err = errEncrypted
			}
			if err != nil {
				c.note("%s was left out: %v.", f.name, err)
				continue
			}
			roots = append(roots, root)
		}
		return roots
	}
	managers := read(source.connections)
	for _, manager := range managers {
		c.survey(manager)
	}
	for _, root := range read(source.parameters) {
		for _, e := range root.all("Parameter") {
			c.projectParameter(e)
		}
	}
	c.declareConnections(managers)
	p.spec.Parameters, p.spec.Connections, p.spec.FileConnections = c.pkg.Parameters, c.pkg.Connections, c.pkg.FileConnections
	return p
}

func (p *project) enlist(f file) *converter {
	c := newConverter(p, f, p.names.unique(spec.PackageName(fileName(stem(f.name)))))
	p.packages = append(p.packages, c)
	return c
}

// child finds the package that an Execute Package task names.
func (p *project) child(name string) *converter {
	matches := func(f file) bool {
		return strings.EqualFold(spec.PackageName(f.base()), spec.PackageName(baseName(name)))
	}
	for _, c := range p.packages {
		if matches(c.file) {
			return c
		}
	}
	if i := slices.IndexFunc(p.source.neighbours, matches); i >= 0 {
		return p.enlist(p.source.neighbours[i])
	}
	return nil
}

func (p *project) finish() (*Result, error) {
	result := &Result{Files: spec.Files{spec.ProjectFile: spec.Marshal(p.spec)}}
	p.checkHandovers()
	var parents []*converter
	for _, c := range p.packages {
		c.checkChoices()
		for _, call := range c.calls {
			call.complete()
		}
		if len(c.calls) > 0 {
			parents = append(parents, c) // checked together, since they may form a cycle
		} else if err := p.settle([]*converter{c}, result.Files[spec.ProjectFile]); err != nil {
			return nil, err
		}
	}
	if err := p.settle(parents, result.Files[spec.ProjectFile]); err != nil {
		return nil, err
	}

	result.Report = Report{Project: p.spec.Name, Secrets: append([]Secret{}, p.secrets...), Notes: p.shared.report.Notes}
	for _, c := range p.packages {
		c.addFiles(result.Files)
		c.report.Complete = len(c.report.Unsupported) == 0
		result.Report.Packages = append(result.Report.Packages, c.report)
	}
	result.Files[ReportFile] = []byte(result.Report.markdown())
	return result, nil
}

// settle validates packages, and gives up each task that is refused, until what is left passes.
func (p *project) settle(group []*converter, projectFile []byte) error {
	for {
		files, byFile := spec.Files{spec.ProjectFile: projectFile}, map[string]*converter{}
		for _, c := range group {
			for _, call := range c.calls {
				outline := spec.New[spec.Package]()
				outline.Parameters = call.child.pkg.Parameters
				files[call.child.fileName()] = spec.Marshal(outline)
			}
		}
		for _, c := range group {
			c.addFiles(files)
			byFile[c.fileName()] = c
		}
		_, err := spec.Parse(files)
		faults, ok := errors.AsType[spec.Errors](err)
		if !ok {
			return err
		}
		changed := false
		for _, fault := range faults {
			if c := byFile[fault.File]; c != nil && fault.Task != "" {
				changed = c.giveUpTask(fault.Task, fault.Message) || changed
			}
		}
		if c := byFile[faults[0].File]; !changed && c != nil && !c.report.Unreadable {
			c.giveUp(fmt.Errorf("its conversion is not valid: %s", faults[0].Message))
		} else if !changed {
			return fmt.Errorf("the converted project is not valid: %w", err)
		}
	}
}
