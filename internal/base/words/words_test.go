package words

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// lit splits LIT_OPTS with shlex, so Python is the judge.
func TestAgreesWithShlex(t *testing.T) {
	texts := []string{`--param sycl_devices=a:gpu;b:gpu --filter "(x|y)\.cpp$" -j 2>1 ''`}
	generator := rapid.StringOfN(rapid.SampledFrom([]rune("ant é\\\"';|&<>()$`#2")), 0, 12, -1)
	for seed := range 3000 {
		texts = append(texts, generator.Example(seed))
	}
	input, _ := json.Marshal(texts)
	python := exec.Command("python3", "-c", `
import json, shlex, sys
def split(text):
    try:
        return shlex.split(text)
    except ValueError:
        return None
json.dump([split(text) for text in json.loads(sys.stdin.buffer.read())], sys.stdout)`)
	python.Stdin = strings.NewReader(string(input))
	output, err := python.Output()
	var wants [][]string
	if err != nil || json.Unmarshal(output, &wants) != nil {
		t.Fatalf("python3: %v", err)
	}
	for i, text := range texts {
		if got, err := Split(text); (err != nil) != (wants[i] == nil) || !slices.Equal(got, wants[i]) {
			t.Fatalf("%s gives %q (%v), want %q", text, got, err, wants[i])
		}
	}
}
