package pyregex

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
)

func TestAgreesWithPython(t *testing.T) {
	cases := [][3]string{ // pattern, template, text
		{`(?<!(\.|\-|/))\bopt\b(?!(\-|\.))`, "X", "opt a/opt opt-1 éopt"},
		{`(?P<a>x)(y)(?P=a)`, `\2\g<a>\g<1>\n\\`, "xyx"},
		{`a{,2}b`, "X", "aaab"}, {`%{name}`, "X", "%{name}"}, {`%{1}`, "X", "%{1}"},
		{`a\Z`, "X", "a\n"}, {`a$`, "X", "a\n"}, {`[[a]-[]]`, "X", "[-] a-]"}, {`[a-z-[b]]`, "X", "b] -]"},
		{`(?x) a b # c`, "X", "ab"}, {`\w+\_\%`, "X", "é_%"}, {`(?i)A(?#note)`, "X", "a"}, {`x*`, "-", "ab"},
		{"(?x)a # [ \\d\n [# ]b (?#c)d", "X", "a#bd a bd"}, {`(?s)(?is)A.b`, "X", "a\nB"}, {`(?u)\w`, "X", "é-"},
		{`(?a)\w+`, "X", "aé_٣"}, {`(?a)\bb\B.`, "X", "ébc bé abc"}, {`(?ai)\W`, "X", "kKsé[`^_"},
		{`(?a)[\d\s]`, "X", "1٣ \u00a0\v"}, {`(?a)[^\S]\D`, "X", " ٣\u00a0a 1"}, {`(?a)[\W]`, "X", "a{é😀Z"},
	}
	input, _ := json.Marshal(cases)
	const script = `import json, re, sys
json.dump([re.sub(*c) for c in json.loads(sys.stdin.buffer.read())], sys.stdout)`
	python := exec.Command("python3", "-W", "ignore", "-c", script)
	python.Stdin = strings.NewReader(string(input))
	output, err := python.Output()
	var wants []string
	if err != nil || json.Unmarshal(output, &wants) != nil {
		t.Fatalf("python3: %v", err)
	}
	for i, c := range cases {
		pattern, err := Compile(c[0])
		if err != nil {
			t.Error(err)
		} else if got, err := pattern.Replace(c[2], c[1], true, 1000); got != wants[i] || err != nil {
			t.Errorf("%q gives %q (%v), want %q", c, got, err, wants[i])
		}
	}
}

func TestShortcuts(t *testing.T) {
	for source, want := range map[string]bool{
		"%{build}": true, "%<a>": true, "%{1}": false, "a.b": false, "%{,}": false,
	} {
		if _, literal := Literal(source); literal != want {
			t.Errorf("Literal(%q) is %v", source, literal)
		}
	}
	for source, want := range map[string]string{
		`(?<!(\.|\-|\^|/|\\|<))%\bclang\b(?!(\-|\.))`: "clang",
		`(?<![-.^/\\<])\bsycl-ls\b(?![-.])`:           "sycl-ls",
		`\| \bnot\b`:                                  "not",
		`\bopt\b|other`:                               "",
		`(?i)\bopt\b`:                                 "",
	} {
		if got := RequiredWord(source); got != want {
			t.Errorf("RequiredWord(%q) is %q", source, got)
		}
	}
}
