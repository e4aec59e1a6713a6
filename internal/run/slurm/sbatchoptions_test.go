package slurm

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

func TestRefusedSbatchOptions(t *testing.T) {
	for options, message := range map[string]string{
		"-a1-3":               "cannot hold -a",
		"--array=1-8%2":       "its %N with --max-running",
		"--arr=1":             "--array (written as --arr=1)",
		"--ar 1":              "--array",
		"-Ha 1":               "-a (written as -Ha)",
		"--quie":              "--quiet",
		"-HQ":                 "-Q",
		"-vvsOW":              "-W",
		"--wait":              "--wait",
		"--wr=x":              "--wrap",
		"--tes":               "--test-only",
		"--vers":              "--version",
		"--usa":               "--usage",
		"-h":                  "-h",
		"-p gpu -Q":           "-Q",
		"-pgpu -Q":            "-Q",
		"-k -Q":               "-Q",
		"--exclusive -Q":      "-Q",
		"--time=5 -Q":         "-Q",
		"--site-option -Q":    "-Q",
		"job.sh":              `"job.sh", which is neither`,
		"--nice 5":            `"5", which is neither`,
		"-N1 : -N2":           `":", which is neither`,
		"-- -p gpu":           `"--", which is neither`,
		"-":                   `"-", which is neither`,
		"-Hp":                 "-Hp, which needs a value",
		"--gpus=1 --partitio": "--partitio, which needs a value",
	} {
		_, err := checkSbatchOptions(strings.Fields(options))
		if err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%s: got %v, want %q", options, err, message)
		}
	}
}

func TestAcceptedSbatchOptions(t *testing.T) {
	for options, want := range map[string]string{
		"--wait-all-nodes=1 --wait-a 1": "--wait-all-nodes --wait-all-nodes",
		"-JQa -HpQuick -qa":             "-J -H -p -q",
		"-J -Q --comm --wait":           "-J --comment",
		"--gpus 1 --mem 1G --time 5":    "--gpus --mem --time",
		"-koff --requ --no-req":         "-k --requeue --no-requeue",
		"--site-option a --site-switch": "--site-option --site-switch",
	} {
		got, err := checkSbatchOptions(strings.Fields(options))
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, %v", options, got, err)
		}
	}
}

// The real sbatch reads its options before it contacts a controller. An unknown option then ends it at once,
// unless the option before it has taken that word as a value.
func TestSbatchAgreesOnWhichOptionsTakeAValue(t *testing.T) {
	sbatch := testenv.Program(t, "sbatch")
	configuration := filepath.Join(t.TempDir(), "slurm.conf")
	if err := os.WriteFile(configuration, []byte("ClusterName=test\nSlurmctldHost=localhost\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	complaint := func(args ...string) string {
		command := exec.Command(sbatch, args...)
		command.Env = []string{"SLURM_CONF=" + configuration}
		out, _ := command.CombinedOutput() // every call is a usage error
		return string(out)
	}
	var withValue []string
	for _, letter := range shortWithValue {
		withValue = append(withValue, "-"+string(letter))
	}
	for _, name := range longWithValue {
		withValue = append(withValue, "--"+name)
	}
	for _, option := range withValue {
		if out := complaint(option); !strings.Contains(out, "requires an argument") {
			t.Errorf("%s: %s", option, out)
		}
	}
	for _, name := range longWithoutValue {
		endsAtOnce := slices.Contains([]string{"help", "usage", "version"}, name)
		if endsAtOnce {
			continue
		}
		if out := complaint("--"+name, "--absent"); !strings.Contains(out, "unrecognized option '--absent'") {
			t.Errorf("--%s: %s", name, out)
		}
	}
}
