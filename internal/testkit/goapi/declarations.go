package main

import (
	"fmt"
	"go/format"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// declarations returns a public package's API as a Go file without function bodies.
// The internal types that the API exposes are declared in that file too, because
// apidiff compares the types of other packages only by their names.
func (m *module) declarations(name string) ([]byte, error) {
	pkg, err := m.importer.Import(modulePath + "/" + name)
	if err != nil {
		return nil, err
	}
	p := &printer{pkg: pkg, packages: map[string]*types.Package{}, imports: map[string]bool{}}
	for _, name := range pkg.Scope().Names() {
		if object := pkg.Scope().Lookup(name); object.Exported() {
			p.objects = append(p.objects, object)
		}
	}
	for i := 0; i < len(p.objects); i++ { // printing appends to p.objects
		p.printObject(p.objects[i])
	}
	header := "package " + pkg.Name() + "\n"
	for _, path := range slices.Sorted(maps.Keys(p.imports)) {
		header += fmt.Sprintf("import %q\n", path)
	}
	return format.Source([]byte(header + p.body.String()))
}

// A printer writes the declarations of one package.
type printer struct {
	pkg      *types.Package
	objects  []types.Object            // the exported ones, then the types that they refer to
	packages map[string]*types.Package // by import path
	imports  map[string]bool
	body     strings.Builder
}

func (p *printer) line(layout string, args ...any) { fmt.Fprintf(&p.body, layout+"\n", args...) }

func (p *printer) localName(object types.Object) string {
	if object.Pkg() == p.pkg {
		return object.Name()
	}
	return "internal" + object.Name()
}

var qualifiedName = regexp.MustCompile(`«([^»]+)»\.(\w+)`)

// typeText spells a type, and records the imports and further declarations that it needs.
func (p *printer) typeText(t types.Type) string {
	text := types.TypeString(t, func(pkg *types.Package) string {
		p.packages[pkg.Path()] = pkg
		return "«" + pkg.Path() + "»"
	})
	return qualifiedName.ReplaceAllStringFunc(text, func(match string) string {
		parts := qualifiedName.FindStringSubmatch(match)
		pkg := p.packages[parts[1]]
		name := parts[2]
		if pkg != p.pkg && !isInternal(pkg.Path()) {
			p.imports[pkg.Path()] = true
			return pkg.Name() + "." + name
		}
		object := pkg.Scope().Lookup(name)
		if !slices.Contains(p.objects, object) {
			p.objects = append(p.objects, object)
		}
		return p.localName(object)
	})
}

func (p *printer) signature(f *types.Func) string {
	return f.Name() + strings.TrimPrefix(p.typeText(f.Type()), "func")
}

func (p *printer) printObject(object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		typeName := p.typeText(object.Type())
		if strings.HasPrefix(typeName, "untyped ") {
			typeName = ""
		}
		p.line("const %s %s = %s", object.Name(), typeName, object.Val().ExactString())
	case *types.Var:
		p.line("var %s %s", object.Name(), p.typeText(object.Type()))
	case *types.Func:
		p.line("func %s", p.signature(object))
	case *types.TypeName:
		if object.IsAlias() {
			p.line("type %s = %s", p.localName(object), p.typeText(types.Unalias(object.Type())))
		} else {
			p.printType(object.Type().(*types.Named))
		}
	}
}

func (p *printer) printType(named *types.Named) {
	name := p.localName(named.Obj())
	if structure, ok := named.Underlying().(*types.Struct); ok {
		p.printStruct(name, structure)
	} else {
		p.line("type %s %s", name, p.typeText(named.Underlying()))
	}
	for method := range named.Methods() {
		if method.Exported() || p.inInterface(method.Name()) {
			p.line("func (%s) %s", p.typeText(method.Signature().Recv().Type()), p.signature(method))
		}
	}
}

// printStruct replaces the unexported fields by one, which is comparable if they all are.
func (p *printer) printStruct(name string, structure *types.Struct) {
	p.line("type %s struct {", name)
	var hidden []*types.Var
	for field := range structure.Fields() {
		switch {
		case field.Embedded():
			p.line("%s", p.typeText(field.Type()))
		case field.Exported():
			p.line("%s %s", field.Name(), p.typeText(field.Type()))
		default:
			hidden = append(hidden, field)
		}
	}
	if slices.ContainsFunc(hidden, func(field *types.Var) bool { return !types.Comparable(field.Type()) }) {
		p.line("unexported func()")
	} else if len(hidden) > 0 {
		p.line("unexported int")
	}
	p.line("}")
}

// inInterface reports whether an exported interface of the package has a method of that name.
func (p *printer) inInterface(method string) bool {
	return slices.ContainsFunc(p.objects, func(object types.Object) bool {
		if !object.Exported() || !types.IsInterface(object.Type()) {
			return false
		}
		found, _, _ := types.LookupFieldOrMethod(object.Type(), false, p.pkg, method)
		return found != nil
	})
}
